"""symgeo beside what a capable user would otherwise write."""
