"""The serial link to a flashed board: ports, frames, sessions and answers."""
