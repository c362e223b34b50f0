"""Formulas as they were written, before anything has been simplified."""
