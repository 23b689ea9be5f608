"""What the commands do, for Python programs. Import these names from `lufe_edge` itself."""
