"""Scoring documents, and writing out those that pass, with all else in them as it was."""
