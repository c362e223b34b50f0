"""The rows and columns that a sheet hides, which the workbook library does not report."""

from __future__ import annotations

import zipfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from symgeo.errors import DataError

# The formats that are archives of Office Open XML.
_SUFFIXES = (".xlsx", ".xlsm")


class Hidden(NamedTuple):
    """Numbers from 1, as the sheet counts."""

    rows: set[int]
    columns: list[range]


def hidden_in(path: Path, sheet: str) -> Hidden:
    """What has been hidden by hand or by a filter. Other formats give nothing."""
    hidden = Hidden(set(), [])
    if path.suffix.lower() not in _SUFFIXES:
        return hidden
    try:
        with zipfile.ZipFile(path) as archive, archive.open(_part(archive, sheet)) as part:
            row = 0
            for _, element in ElementTree.iterparse(part):
                tag = element.tag.rpartition("}")[-1]
                is_hidden = element.get("hidden") in ("1", "true")
                if tag == "row":
                    row = int(element.get("r", row + 1))
                    hidden.rows.update([row] if is_hidden else [])
                    element.clear()
                elif tag == "col" and is_hidden:
                    first, last = int(element.attrib["min"]), int(element.attrib["max"])
                    hidden.columns.append(range(first, last + 1))
    except (KeyError, ValueError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise DataError(f"{path} is not a workbook that can be read: {error}") from None
    return hidden


def _part(archive: zipfile.ZipFile, sheet: str) -> str:
    """Where in the archive a sheet is. The workbook names a relation, which names the part."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {relation.attrib["Id"]: relation.attrib["Target"] for relation in relations}
    relation_ids = {
        entry.attrib["name"]: value
        for entry in book.iterfind(".//{*}sheet")
        for attribute, value in entry.items()
        if attribute.endswith("}id")
    }
    return "xl/" + targets[relation_ids[sheet]].removeprefix("/").removeprefix("xl/")
