"""Tables as people save them: from a file to the numbers to analyse and the labels to carry."""

from symgeo.tables.advice import SuspectTableError
from symgeo.tables.choice import Selection
from symgeo.tables.grid import Layout
from symgeo.tables.reading import Table, read_table

__all__ = ["Layout", "Selection", "SuspectTableError", "Table", "read_table"]
