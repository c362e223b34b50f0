"""Small tables that several tests share."""

import numpy as np

import symgeo as sg

FIRMS = sg.datasets.grunfeld()
SPARSE = np.array(
    [[0, 3, 1, 1], [900, 0, 40, 60], [0, 900, 30, 70], [850, 0, 100, 50], [0, 950, 35, 15]]
)
