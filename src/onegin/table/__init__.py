"""The backoff table: the one form of every fixed-order model."""
