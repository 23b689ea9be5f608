"""Recording labelled samples from a sketch that prints its readings."""
