"""Inequalities: `decision` gives the verdict, and `strategy` applies the rules."""
