"""Small tables, as the text of a file."""

import numpy as np

from symgeo.tables import Layout

CLEAN = "site,sand,silt,clay\nÉa,1.5,2,3.25\nb,4,5.5,6\nc,7.5,1,9\nd,2,8.5,1\ne,3,3,4.5\n"
VALUES = [[1.5, 2, 3.25], [4, 5.5, 6], [7.5, 1, 9], [2, 8.5, 1], [3, 3, 4.5]]
PARTS = ["sand", "silt", "clay"]
ROWS = CLEAN.split("\n", 1)[1]
TURNED = Layout(transpose=True)
DECIMALS = np.random.default_rng(0).uniform(1, 40, (12, 4)).round(2)
COUNTS = np.random.default_rng(0).poisson([60, 35, 90, 20], (12, 4))


def text_of(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def with_column(name, values):
    return text_of(zip(CLEAN.split(), [name, *values]))
