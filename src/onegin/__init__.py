"""N-gram language models: train, score, predict, generate and explain."""

__version__ = "0.1.0"
