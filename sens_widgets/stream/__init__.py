"""Importance and sensitivity on streams."""
