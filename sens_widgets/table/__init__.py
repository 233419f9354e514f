"""Column kinds, ranges and grids."""
