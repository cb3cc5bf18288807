"""Maps on Dask distributed workers that share storage with the caller."""

from asrkit.runtime.cluster.client import Cluster, Traffic, on_cluster

__all__ = ["Cluster", "Traffic", "on_cluster"]
