"""Saved models of format version 1, which release 0.1.0 wrote."""

from __future__ import annotations

import json
from typing import Any

import numpy as np


def spellings(content: dict[str, Any]) -> list[dict[str, Any]]:
    """The content as it stands, and with 1.0 put back where a tool such as jq has written 1.

    The checksum of this version tells the two apart.
    """

    def as_floats(value: Any) -> Any:
        return json.loads(json.dumps(value), parse_int=float)

    results, columns = content["results"], content["columns"]
    restored = content | {
        "flat": as_floats(content["flat"]),
        "results": as_floats(results) | {"n_iter_": results["n_iter_"]},
    }
    if columns.get("replacements"):
        restored["columns"] = columns | {"replacements": as_floats(columns["replacements"])}
    return [content, restored]


def migrated(content: dict[str, Any]) -> dict[str, Any]:
    """The same model in the current format. Its flat and its results stay as they are."""
    flat, columns = dict(content["flat"]), dict(content["columns"])
    mean = flat.pop("pull")[0]
    # The least training value was not kept. The least mean of a column stands in for it.
    flat["zeros"] = mean, np.abs(mean).min(where=np.not_equal(mean, 0), initial=1.0)
    if columns.get("replacements"):
        columns |= {"replaces_shares": True, "replaced": None}
    return content | {"flat": flat, "columns": columns}
