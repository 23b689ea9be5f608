"""What formats 1 and 2 can hold: just what their releases know. Nothing is ever added here."""

from contextlib import suppress
from types import ModuleType
from typing import Any

from lufe_edge.model.codecs import format1, format2

MALFORMED = (AttributeError, LookupError, TypeError, ValueError)
"""What a codec raises for JSON of a shape that it does not expect."""

_WINDOW = "channels conversion longest_gaps window hop rate features watched"
_FEATURE = "statistic tracks part lag bins"
_RBF = "bits unit kernel centres weights biases"
# The keys of each part, by the key that it stands under and by its kind.
_KEYS = {
    "model": "columns features label_column group_column recording_column gap_markers "
    "line_channels front conversion scorer head guard floating training",
    "training": "",
    "front columns": "",
    "front window": _WINDOW,
    "front events": f"{_WINDOW} trigger",
    "features": _FEATURE,
    "watched": _FEATURE,
    "bins": "frame first last",
    "trigger": "thresholds baseline before rest",
    "conversion": "exponent curved offset span gain fill",
    "scorer linear": "bits unit weights biases",
    "scorer rbf": _RBF,
    "scorer rbf_linear": _RBF,
    "scorer nearest": "bits unit place_bits scale centres",
    "kernel": "centres rate peak_bits",
    "head class": "classes decision calibration",
    "head anomaly": "threshold normal",
    "head value": "decimals knee_bits shift gain offset lowest highest spread tolerance",
    "calibration": "shift percent n_curves unsure_below",
    "spread": "least gain",
    "guard": "inputs channels",
    "inputs": "scorer threshold",
    "channels": "scorer threshold conversion",
    "floating": "scaling scorer",
    "scaling": "fill knee centre reach scale",
}
_WORDS = {
    "decision": "votes largest",
    "statistic": "mean relative_mean mean_abs rms std log_std corr mean_abs_diff drift slope "
    "crossings turns falls bends min max range max_abs_diff time_of_min time_of_max crest "
    "skewness kurtosis band1 band2 band3 band4 band5 power peak_frequency centroid flatness",
}


def holding(parts: dict[str, Any]) -> ModuleType | None:
    """The older of the two codecs that loses nothing of these parts, if either does."""
    parts = parts | {"training": {}}  # which every format holds, whatever is in it
    if _is_known("model", parts):
        for codec in format1, format2:
            with suppress(*MALFORMED):
                if codec.decode(codec.encode(parts)) | {"training": {}} == parts:
                    return codec
    return None


def _is_known(name: str, node: Any) -> bool:
    if name in _WORDS:
        return node in _WORDS[name].split()
    if isinstance(node, list) and node and isinstance(node[0], dict):
        return all(_is_known(name, each) for each in node)
    if not isinstance(node, dict):
        return True
    keys = _KEYS.get(f"{name} {node['kind']}" if "kind" in node else name)
    return (
        keys is not None
        and node.keys() <= {"kind", *keys.split()}
        and all(_is_known(key, value) for key, value in node.items())
    )
