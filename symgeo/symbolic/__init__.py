"""From a formula to its geometry, in sympy.

`reading` turns what a user writes into a potential, and `geometry` derives the rest from it. Both
work on `domains`, which know the signs that `algebra` needs in order to simplify. `printing` writes
the results, and `time_limits` stops a step that does not end by itself.
"""
