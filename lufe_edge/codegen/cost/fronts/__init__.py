"""The shape and cost of each kind of front."""
