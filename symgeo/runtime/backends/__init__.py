"""The implementations of `core.backend.Backend`, one for each numeric library."""
