"""Builds, simulators, the serial link and parity checks."""
