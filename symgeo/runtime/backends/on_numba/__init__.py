"""The Numba back end: NumPy's, with threads and with fused loops on vector lanes."""
