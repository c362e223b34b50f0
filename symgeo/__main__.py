"""`python -m symgeo`."""

from symgeo.cli import main

main()
