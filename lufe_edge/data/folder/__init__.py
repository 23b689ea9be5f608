"""A folder or a zip of many files: as one sheet, or as a list of files with their labels."""
