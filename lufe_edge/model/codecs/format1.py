"""Format 1: a linear or RBF classifier, of a table's columns or of a sliding window.

It is released. Its content, hash and checksum never change; only the mapping to the parts may.
"""

import hashlib
import json
import zlib
from typing import Any

VERSION = 1

_Json = dict[str, Any]

_ROLES = ("label_column", "group_column", "recording_column")
_SCALING = ("fill", "knee", "centre", "reach", "scale")
_CONVERSION = ("exponent", "curved", "offset", "span", "gain", "fill")
_STATISTICS = (
    *("mean", "std", "min", "max", "range", "rms", "mean_abs", "mean_abs_diff", "max_abs_diff"),
    *("drift", "crossings", "turns", "corr", "band1", "band2", "band3", "band4", "band5"),
)


def encode(parts: _Json) -> _Json:
    scorer, head, twin = parts["scorer"], parts["head"], parts["floating"]["scorer"]
    rule = {"decision": head["decision"], "n_classes": len(head["classes"])}
    kernel, calibration = scorer.get("kernel"), head.get("calibration")
    return {
        **_only(parts, "columns", "features"),
        "classes": head["classes"],
        **{role: parts.get(role) for role in _ROLES},
        "signal": None if parts["front"]["kind"] == "columns" else _signal(parts["front"]),
        "floating": {
            "scaling": _only(parts["floating"]["scaling"], *_SCALING),
            "centres": twin.get("centres"),
            **_only(twin, "weights", "biases"),
            **rule,
        },
        "integer": {
            "bits": scorer["bits"],
            "conversion": _only(parts["conversion"], *_CONVERSION),
            "kernel": kernel and _only(kernel, "centres", "rate", "peak_bits"),
            **_only(scorer, "weights", "biases"),
            **rule,
            "calibration": calibration and _calibration(calibration),
            "unit": scorer["unit"],
        },
        "training": parts.get("training", {}),
    }


def decode(content: _Json) -> _Json:
    content = _without_defaults(content)
    integer, floating, signal = content["integer"], content["floating"], content.get("signal")
    is_rbf = integer["kernel"] is not None
    scorer = {"kind": "rbf", **_only(integer, "kernel")} if is_rbf else {"kind": "linear"}
    twin = {"kind": "rbf", **_only(floating, "centres")} if is_rbf else {"kind": "linear"}
    return {
        **_only(content, "columns", "features"),
        **_any_of(content, *_ROLES, "training"),
        "front": {"kind": "columns"} if signal is None else {"kind": "window", **_signal(signal)},
        "conversion": integer["conversion"],
        "scorer": scorer | _only(integer, "bits", "unit", "weights", "biases"),
        "head": {
            "kind": "class",
            "classes": content["classes"],
            **_any_of(integer, "decision", "calibration"),
        },
        "floating": {
            "scaling": floating["scaling"],
            "scorer": twin | _only(floating, "weights", "biases"),
        },
    }


def hash_of(content: _Json) -> str:
    content = _without_defaults(content)
    computed = {"classes": content["classes"], "integer": _all_but(content["integer"], "unit")}
    if "signal" in content:
        computed["signal"] = _all_but(content["signal"], "channels")
    return hashlib.sha256(json.dumps(computed, sort_keys=True).encode()).hexdigest()[:16]


def checksum_of(content: _Json) -> str:
    covered = _all_but(_without_defaults(content), "training")
    return f"{zlib.crc32(json.dumps(covered, sort_keys=True).encode()):08x}"


def _signal(signal: _Json) -> _Json:
    features = [_only(feature, "statistic", "tracks") for feature in signal["features"]]
    if not all(feature["statistic"] in _STATISTICS for feature in features):
        raise ValueError("format 1 has no such statistic")
    return {
        "channels": signal["channels"],
        "conversion": _only(signal["conversion"], *_CONVERSION),
        **_only(signal, "window", "hop"),
        "features": features,
    }


def _calibration(calibration: _Json) -> _Json:
    unsure_below = calibration.get("unsure_below", 0)
    return {**_only(calibration, "shift", "percent"), "unsure_below": unsure_below}


def _without_defaults(content: _Json) -> _Json:
    integer = _unless(content["integer"], calibration=None)
    if "calibration" in integer:
        integer["calibration"] = _unless(integer["calibration"], unsure_below=0)
    defaults: _Json = {**dict.fromkeys(_ROLES), "signal": None, "training": {}}
    return _unless(content, **defaults) | {"integer": integer}


def _only(node: _Json, *keys: str) -> _Json:
    return {key: node[key] for key in keys}


def _any_of(node: _Json, *keys: str) -> _Json:
    return {key: node[key] for key in keys if key in node}


def _all_but(node: _Json, left_out: str) -> _Json:
    return {key: value for key, value in node.items() if key != left_out}


def _unless(node: _Json, **defaults: Any) -> _Json:
    return {key: value for key, value in node.items() if (key, value) not in defaults.items()}
