"""Anomaly detection: learning what is normal, and raising an alarm at anything else."""

from lufe_edge.training.tasks.anomaly.task import DetectAnomalies

__all__ = ["DetectAnomalies"]
