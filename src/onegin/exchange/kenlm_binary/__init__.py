"""KenLM's binary files: the header, the vocabulary, hash tables and tries."""
