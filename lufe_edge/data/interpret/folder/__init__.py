"""A folder or a zip of many files, as one sheet."""

from lufe_edge.data.interpret.folder.assembly import Known, read_folder

__all__ = ["Known", "read_folder"]
