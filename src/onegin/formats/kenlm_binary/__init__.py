"""KenLM's binary files, whose layouts docs/formats.md describes."""
