"""Table in, deployable model out."""
