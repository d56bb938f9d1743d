"""Pictures of clusters, drawn with Matplotlib.

Each function draws on the axes given as `ax`, or on a new figure, and returns them: one `Axes` for
one panel, or a flat array of them for several.
"""

from warpcluster.plot.members import clusters, history
from warpcluster.plot.scores import elbow, silhouettes
from warpcluster.plot.tree import dendrogram

__all__ = ["clusters", "dendrogram", "elbow", "history", "silhouettes"]
