"""The estimators keep the conventions of scikit-learn."""

from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import symgeo as sg
from tests.analysis.samples import FIRMS


def ruled_out(estimator):
    if not isinstance(estimator, sg.CompositionalPCA):
        return {}
    names = (
        "estimator_sparse_array estimator_sparse_matrix estimator_sparse_tag estimators_dtypes "
        "sample_weights_pandas_series sample_weights_not_an_array"
    )
    return dict.fromkeys(
        (f"check_{name}" for name in names.split()),
        "its data has a row of zeros, which is no composition",
    )


@parametrize_with_checks(
    [
        sg.PCA(1, n_init=2),
        sg.PCA(1, geometry="poisson", n_init=2),
        sg.CompositionalPCA(1, geometry="renyi", n_init=2),
    ],
    expected_failed_checks=ruled_out,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_pipelines_and_search_in_other_processes():
    pipeline = make_pipeline(sg.CompositionalPCA(n_init=1)).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"compositionalpca__n_components": [1, 3]}, cv=2, n_jobs=2).fit(
        FIRMS
    )
    assert list(search.transform(FIRMS)) == [f"compositionalpca{a}" for a in range(3)]
