"""Tables as people save them: from a file to the numbers to analyse and the labels to carry."""

from symgeo.cli.tables.grid import Layout
from symgeo.cli.tables.selection import Selection, Table, read_table

__all__ = ["Layout", "Selection", "Table", "read_table"]
