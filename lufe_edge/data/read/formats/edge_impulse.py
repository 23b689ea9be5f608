"""Edge Impulse's exports: a JSON file for each recording."""

import json

import numpy as np

from lufe_edge.data.read.formats.refusals import parsing
from lufe_edge.data.read.sheet import Sheet, matrix_sheet
from lufe_edge.data.read.text import Text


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
