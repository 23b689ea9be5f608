"""Learning from a teacher: a large model of every feature, which never leaves the host."""
