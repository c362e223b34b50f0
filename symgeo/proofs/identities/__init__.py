"""Rules for a difference that vanishes although its normal form is not 0.

Each rule trades the difference for others whose vanishing implies its own. Like the simplifier, the
rules speak only of the points of the domain at which what they are given is real and finite.
"""
