"""The text of generated modules: plain Python fragments, and Jinja for the formulas."""
