"""Edge Impulse's exports: a JSON file for each recording, and `info.labels` beside them."""

import json

import numpy as np

from lufe_edge.data.read.formats.refusals import parsing
from lufe_edge.data.read.sheet import Sheet, matrix_sheet
from lufe_edge.data.read.text import Text
from lufe_edge.errors import LufeError

LABELS_FILE = "info.labels"


def is_edge_impulse(text: Text) -> bool:
    content = text.content
    return content.lstrip().startswith("{") and '"payload"' in content and '"sensors"' in content


def read_edge_impulse(text: Text) -> Sheet:
    with parsing(text.source, "Edge Impulse's JSON"):
        payload = json.loads(text.content)["payload"]
        names = [str(sensor["name"]) for sensor in payload["sensors"]]
        values = np.array(payload["values"], np.float64)
        sheet = matrix_sheet(text.source, names, values.reshape(len(values), len(names)))
        interval = payload.get("interval_ms")
        return sheet.at_rate(1000 / interval) if interval else sheet


def read_labels(data: bytes, source: str) -> dict[str, str]:
    """Each file's label, by its path from the folder of `info.labels`."""
    with parsing(source, "Edge Impulse's list of labels"):
        entries = {str(file["path"]): file.get("label", {}) for file in json.loads(data)["files"]}
        for path, label in entries.items():
            if label.get("type") == "multi-label":
                raise LufeError(
                    f"{source} gives {path!r} several labels",
                    "Split that recording by label, or save it as CSV with a column of labels",
                )
        return {path: str(each["label"]) for path, each in entries.items() if "label" in each}
