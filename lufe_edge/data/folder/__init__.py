"""A folder or a zip of many files, as one sheet."""

from lufe_edge.data.folder.assembly import Known, read_folder, with_listed_labels, with_test_half
from lufe_edge.data.folder.sensors import as_sensors_file, with_rows_joined

__all__ = [
    "Known",
    "as_sensors_file",
    "read_folder",
    "with_listed_labels",
    "with_rows_joined",
    "with_test_half",
]
