"""Small real data sets that ship with symgeo. Both are in the public domain."""

from importlib.resources import files

import pandas as pd


def iowa_electricity() -> pd.DataFrame:
    """Iowa's net generation from three sources, 2001–2017, in thousands of megawatt-hours.

    From the US Energy Information Administration, by way of the vega_datasets package.
    """
    return _read("iowa_electricity")


def grunfeld() -> pd.DataFrame:
    """The market value of 11 US firms, 1935–1954, in 1947 dollars.

    From Grunfeld (1958), as restored by Kleiber and Zeileis, by way of the statsmodels package.
    """
    return _read("grunfeld")


def _read(name: str) -> pd.DataFrame:
    with files(__name__).joinpath(f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, index_col="year")
