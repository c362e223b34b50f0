"""From a formula to its geometry, in sympy."""
