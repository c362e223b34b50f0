"""Normal forms and solving.

`vectors` has the calculus of vectors of any length. `polynomials` and `rational` keep an expression
as a factored rational function of its atoms, `simplifier` builds the normal form on them, and
`equations` solves in closed form. Nothing here proves a sign: the simplifier asks a function that
it is given.
"""
