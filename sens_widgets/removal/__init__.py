"""Which values may stand in for a feature."""
