"""The predictions for every row while one feature, or two, moves along a grid."""
