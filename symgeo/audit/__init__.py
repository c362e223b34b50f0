"""A second opinion: statements as they were written, evaluated in ball arithmetic.

Nothing here imports sympy, the simplifier or the rules of proof. Every value is an exact rational,
or a ball that is certain to hold the true value, so a violation that is found is real. Finding none
proves nothing.
"""
