"""Data in, deployable model out. `run.train` is the one way in."""
