"""Estimators and statistical models, on generated modules."""
