"""From a potential to its conjugate, its divergence and its tensors.

`jets` applies Eguchi's relations once, to an unspecified potential, and `potential_jets` puts in
the derivatives of a given one. `conjugate` inverts the α-Legendre map, and `structure` writes the
metric as a diagonal plus a term of low rank. `contrast` does without a potential, for any smooth
divergence.
"""
