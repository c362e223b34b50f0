"""Inequalities: `decision` gives the verdict, and `search` applies the rules."""
