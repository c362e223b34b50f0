"""The sides of catalogue entries, as the runtime's inner functions take them."""

import symgeo as sg
from symgeo.runtime.core.side import bind_side


def side_of(name, size, dual=False):
    (formulas,) = sg.catalog.by_name(name).compile("numpy").fit_pca.args
    return bind_side(formulas, size, {}, dual)
