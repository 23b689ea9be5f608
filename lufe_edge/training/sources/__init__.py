"""Where candidate features come from: a table's columns, or windows of samples."""
