"""Adapters: rows in, (rows, outputs) out. The only layer that looks inside a model."""
