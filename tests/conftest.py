import os
import tempfile

import pytest

# The tests' arrays are small, so JAX would spend far longer optimising code than running it.
os.environ.update(MPLBACKEND="Agg", JAX_ENABLE_X64="1", JAX_DISABLE_MOST_OPTIMIZATIONS="1")


def pytest_configure(config):
    """One fresh cache, which workers and subprocesses inherit."""
    # A disagreement between the prover and the audit fails whichever test meets it.
    config.addinivalue_line("filterwarnings", "error::symgeo.errors.SoundnessWarning")
    if "PYTEST_XDIST_WORKER" not in os.environ:
        folder = tempfile.TemporaryDirectory()
        os.environ["SYMGEO_CACHE_DIR"] = folder.name
        config.add_cleanup(folder.cleanup)


@pytest.fixture
def rng():
    import numpy as np

    return np.random.default_rng(0)


# A busy machine must not turn a result into a time-out. This is ample for all that finishes.
PATIENT_SECONDS = 60


@pytest.fixture(autouse=True)
def patience(request):
    """Lift the time limit, except where a test is about the default or runs into it."""
    from symgeo import time_limit

    if request.node.get_closest_marker("default_time_limit"):
        yield
    else:
        with time_limit(PATIENT_SECONDS):
            yield
