"""Model in, C files and library packages out."""

from lufe_edge.codegen.sources import c_sources, model_sources, runtime_sources

__all__ = ["c_sources", "model_sources", "runtime_sources"]
