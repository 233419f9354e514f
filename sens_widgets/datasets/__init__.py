"""Data sets and streams of the two papers."""
