"""`sources.json`: the place in the source of each host op and instruction of a compiled folder.

It stands beside the code and not in it, since loops with equal instructions share one file.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zlib import crc32

from xdsl.dialects.builtin import FileLineColLoc, IntAttr, ModuleOp, NameLoc, StringAttr
from xdsl.ir import Operation

from ..dialects.location import layer_of, location_of
from ..dialects.neura import LaunchOp, accelerated_ops, int_attribute
from ..dialects.placement import NUMBER
from ..execution.data import read_json
from ..execution.launcher import Sources
from ..support.errors import Location, NeuraError

SOURCE_MAP = "sources.json"


def source_map_text(host: ModuleOp, host_text: str, sources: Sources) -> str:
    """Host ops and launches are listed in program order, and instructions by id."""
    launches = (op for op in host.walk() if isinstance(op, LaunchOp))
    document = {
        "host_crc32": crc32(host_text.encode()),
        "host": [location_of(op) for op in host.walk()],
        "layers": {k: layer for k, op in enumerate(host.walk()) if (layer := layer_of(op))},
        "launches": [sources.get(op, {}) for op in launches],
    }
    return json.dumps(document) + "\n"


def apply_source_map(path: Path, host: ModuleOp, host_text: str) -> Sources:
    """Points the host's ops at the source, and gives the places of each launch's instructions.

    Once `host.mlir` has been edited by hand, it is itself the source, and the map does not apply.
    """
    document = read_json(path)
    try:
        if document["host_crc32"] != crc32(host_text.encode()):
            return {}
        for k, (op, place) in enumerate(zip(host.walk(), document["host"], strict=True)):
            if place is not None:
                _relocate(op, _location(place))
            if layer := document.get("layers", {}).get(str(k)):
                op.location = NameLoc(StringAttr(str(layer)), op.location)
        launches = (op for op in host.walk() if isinstance(op, LaunchOp))
        return dict(zip(launches, map(_by_id, document["launches"]), strict=True))
    except (AttributeError, KeyError, TypeError, ValueError):
        message = "this is not the source map of the folder's program"
        raise NeuraError(message, Location(str(path)), ["compile the program again"]) from None


def point_at_source(mapped: ModuleOp, sources: Sources) -> None:
    """Gives the kernels of a folder's `mapped.mlir` the places that its launches have."""
    units = list(accelerated_ops(mapped))
    if len(units) != len(sources):  # one of the two files has been edited
        return
    for unit, (launch, places) in zip(units, sources.items(), strict=True):
        unit.location = launch.location
        for op in unit.walk():
            if (number := int_attribute(op, NUMBER)) is not None and number in places:
                _relocate(op, places[number])


def _relocate(op: Operation, place: Location) -> None:
    op.location = FileLineColLoc(StringAttr(place.file), IntAttr(place.line), IntAttr(place.column))


def _by_id(places: Mapping[str, Any]) -> dict[int, Location]:
    return {int(id): _location(place) for id, place in places.items()}


def _location(place: Any) -> Location:
    if list(map(type, place)) != [str, int, int]:
        raise ValueError(place)
    return Location(*place)
