"""Files to sentences to token ids."""
