"""The compiled tree sweep.

Rows travel in *words* of 64, so that a set of rows is one 64-bit mask and a split is one vector
comparison. Leaves are added as fixed-point integers: the sums are exact, so they do not depend on
the order of the trees, and a step that no tree takes is exactly zero.
"""
