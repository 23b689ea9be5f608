"""Model in, C files and library packages out."""
