"""Random claims and potentials, with symgeo's answers judged by mpmath from the text alone.

    python -m tests.differential --claims 5000 --potentials 1500 --seed 0 --jobs 2

A case depends only on its kind and seed, so `--potentials 1 --seed 17` repeats potential 17. Only
`trials` imports symgeo, and nothing here imports sympy.
"""
