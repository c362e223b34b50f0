"""Searches that treat each row on its own: projections, and the inverse of a map."""
