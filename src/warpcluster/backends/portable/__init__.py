"""Every primitive in the array API standard alone: the definition of what the others compute."""

from warpcluster.backends.portable.dtw import PortableDTW
from warpcluster.backends.portable.linkage import PortableLinkage
from warpcluster.backends.portable.medoids import PortableMedoids
from warpcluster.backends.portable.vectors import PortableVectors


class PortableBackend(PortableDTW, PortableLinkage, PortableMedoids, PortableVectors):
    pass
