"""Using an earlier model's recipe again, with no search."""
