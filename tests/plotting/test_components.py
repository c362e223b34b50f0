"""Pictures of a fit in any dimension."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import symgeo as sg
from symgeo import plotting


@pytest.mark.parametrize("name", ["poisson", "categorical"])
def test_a_biplot_names_the_columns_that_separate_the_samples(name, rng):
    a, b = rng.normal(size=(2, 80))
    means = {"abundant": 1e5 * np.exp(rng.normal(size=80) / 300), "rare": 0.05, "plain": 3e4}
    means |= {"first": 50 * np.exp(a), "second": 50 * np.exp(b)}
    X = pd.DataFrame({column: rng.poisson(mean, 80) for column, mean in means.items()})
    model = (sg.PCA if name == "poisson" else sg.CompositionalPCA)(geometry=name, n_init=1).fit(X)
    ax = plotting.biplot(model, X, arrows=2, ax=Figure().add_subplot())
    assert {text.get_text() for text in ax.texts} - {""} == {"first", "second"}
