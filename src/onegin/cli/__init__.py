"""The command line. Each command is a small function that calls the library."""

from onegin.cli.program import main

__all__ = ["main"]
