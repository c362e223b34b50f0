"""Tables as people save them: from a file to the numbers to analyse and the labels to carry."""

from symgeo.cli.tables.advice import SuspectTableError
from symgeo.cli.tables.grid import Layout
from symgeo.cli.tables.reading import Table, read_table
from symgeo.cli.tables.selection import Selection

__all__ = ["Layout", "Selection", "SuspectTableError", "Table", "read_table"]
