"""The compiled tree sweep.

A set of up to 512 rows is a *mask* of as many bits, so a split divides it in a few instructions.

- `layout` lists the splits depth first, which makes each subtree one stretch of the list.
- `sides` finds, once for a block of rows, the mask of those that each split sends left.
- `reach` finds, once for a request, the grid points that go each way at the swept features' splits.
- `walk` passes masks down the subtrees below those splits, and `leaves` adds up what arrives.
- `sweeps` turns the sums into curves.

Leaves are rounded to a common unit in which every sum of them is exact. So sums do not depend on
the order of the trees, and a step that no tree takes is exactly zero.
"""
