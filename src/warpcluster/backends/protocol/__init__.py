"""What an algorithm may ask of a backend.

A primitive is a hot loop with no policy in it. Each family of primitives has a module here that
states it, and one of the same name under `portable`, `cpu` and `cuda` that implements it.
"""

from typing import Protocol

from warpcluster.backends.protocol.distances import DistancePrimitives
from warpcluster.backends.protocol.dtw import DTWPrimitives
from warpcluster.backends.protocol.linkage import LinkagePrimitives
from warpcluster.backends.protocol.medoids import MedoidPrimitives
from warpcluster.backends.protocol.vectors import VectorPrimitives
from warpcluster.backends.protocol.workspace import Workspace


class Backend(
    DTWPrimitives,
    VectorPrimitives,
    DistancePrimitives,
    LinkagePrimitives,
    MedoidPrimitives,
    Workspace,
    Protocol,
):
    """A workspace and every primitive."""
