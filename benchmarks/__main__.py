"""Print the tables of docs/performance.md."""

import argparse
import os

# These pin OpenBLAS to old kernels, which would slow the baselines.
for variable in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
    os.environ.pop(variable, None)

PARTS = ("proofs", "pointwise", "projections", "pairs", "fits", "commands", "scale")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows")
    parser.add_argument(
        "--counts", help="a CSV file whose Otu... columns replace the synthetic counts"
    )
    options = parser.parse_args()

    import pandas as pd

    from benchmarks import cold, fits, kernels

    scale = 0.1 if options.quick else 1
    counts = pd.read_csv(options.counts).filter(like="Otu").to_numpy() if options.counts else None
    parts = {
        "proofs": lambda: cold.proofs(options.quick),
        "pointwise": lambda: kernels.pointwise(scale),
        "projections": lambda: kernels.projections(scale),
        "pairs": lambda: kernels.pairs(scale),
        "fits": lambda: fits.against_others(scale, counts),
        "commands": cold.commands,
        "scale": lambda: fits.at_scale(scale),
    }
    for name in options.only:
        parts[name]()


main()
