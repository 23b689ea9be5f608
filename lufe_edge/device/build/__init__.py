"""Compilers, PlatformIO, and the size of what they build."""
