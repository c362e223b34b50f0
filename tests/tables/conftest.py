"""Reading a table from the contents of its file."""

import openpyxl
import pytest

from symgeo.tables import Layout, Selection, SuspectTableError, read_table


@pytest.fixture
def read(tmp_path):
    def call(content, layout=None, **selection):
        path = tmp_path / "t.csv"
        if isinstance(content, openpyxl.Workbook):
            content.save(path := tmp_path / "t.xlsx")
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, layout or Layout(), Selection(**selection), True)

    return call


@pytest.fixture
def advised(read):
    def call(content, layout=None):
        with pytest.raises(SuspectTableError) as stop:
            read(content, layout)
        return " ".join(stop.value.options)

    return call
