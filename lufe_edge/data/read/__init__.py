"""Bytes to cells. Nothing here knows which column is the label."""
