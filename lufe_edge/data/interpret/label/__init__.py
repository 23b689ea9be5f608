"""The label: which column holds it, and what it means to each task."""
