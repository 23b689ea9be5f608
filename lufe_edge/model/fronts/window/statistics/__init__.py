"""The statistics of a window, a family to a file, in integers that the C repeats exactly."""
