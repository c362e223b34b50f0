"""The limit on the threads of BLAS."""

from threadpoolctl import threadpool_info

from symgeo.analysis.blas import one_blas_thread


def test_fits_that_overlap_leave_blas_as_it_was():
    before, first, second = threadpool_info(), one_blas_thread(True), one_blas_thread(True)
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert threadpool_info() == before
