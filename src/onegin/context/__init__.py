"""Models that see past a fixed order."""
