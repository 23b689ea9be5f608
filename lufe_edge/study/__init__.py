"""The comparison harness, and every control and significance test."""
