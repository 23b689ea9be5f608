"""Running generated C in simulators, and comparing it with the host."""
