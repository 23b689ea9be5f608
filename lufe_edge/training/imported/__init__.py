"""Models that were fitted elsewhere."""
