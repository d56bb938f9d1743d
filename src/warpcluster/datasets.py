"""Generated data with known clusters, for examples and tests."""

import math
from typing import Any, NamedTuple

import numpy as np

from warpcluster.data.arrays import HostArray, Indices, adopt, to_host
from warpcluster.data.checks import check_integer, check_nonnegative, check_random_state

__all__ = ["STORM_FAMILIES", "disc", "normal_clouds", "storm_tracks"]


class _Route(NamedTuple):
    #: The (latitude, longitude) control points of a cubic Bezier curve.
    controls: list[tuple[float, float]]
    #: The usual number of positions.
    steps: int


_ROUTES = {
    "westward": _Route([(9, 143), (11, 131), (15, 119), (17, 104)], 32),
    "north-westward": _Route([(13, 150), (18, 138), (22, 125), (32, 115)], 36),
    "recurving": _Route([(13, 144), (21, 120), (35, 128), (46, 158)], 48),
    "northward": _Route([(15, 165), (24, 153), (34, 152), (45, 168)], 30),
    "date line": _Route([(11, 189), (17, 166), (31, 165), (42, 194)], 42),
}
#: The names of the families of `storm_tracks`, in the order of their labels.
STORM_FAMILIES = tuple(_ROUTES)


def disc(
    n_samples: int = 100,
    *,
    center: Any = (0.0, 0.0),
    radius: float = 1.0,
    random_state: Any = None,
) -> HostArray:
    """Draw points uniformly from a disc.

    Parameters
    ----------
    n_samples : int
    center : array of shape (2,)
    radius : float
    random_state : int or numpy.random.Generator, optional

    Returns
    -------
    ndarray of shape (n_samples, 2)
    """
    n, rng = check_integer("n_samples", n_samples), check_random_state(random_state)
    # Area grows with the square of the distance from the centre.
    distance = check_nonnegative("radius", radius) * np.sqrt(rng.random(n))
    offsets = distance[:, None] * _directions(rng.uniform(0, math.tau, n))
    return _check_points("center", center, ndim=1) + offsets


def normal_clouds(
    n_samples: int = 300, centers: Any = 3, *, spread: float = 1.0, random_state: Any = None
) -> tuple[HostArray, Indices]:
    """Draw points from round normal clouds in the plane, of equal sizes, in random order.

    Parameters
    ----------
    n_samples : int
        The number of points in all.
    centers : int, or array of shape (n_clouds, 2)
        The clouds' centres, or how many to place on a circle with neighbours 6 apart.
    spread : float
        The standard deviation along each axis.
    random_state : int or numpy.random.Generator, optional

    Returns
    -------
    X : ndarray of shape (n_samples, 2)
    labels : ndarray of shape (n_samples,)
        The cloud that each point was drawn from.
    """
    n, rng = check_integer("n_samples", n_samples), check_random_state(random_state)
    if np.isscalar(centers):
        count = check_integer("centers", centers)
        radius = 3 / math.sin(math.pi / count) if count > 1 else 0
        centers = radius * _directions(np.arange(count) * math.tau / count)
    centers = _check_points("centers", centers, ndim=2)
    labels = rng.permutation(n) % len(centers)
    return rng.normal(centers[labels], check_nonnegative("spread", spread)), labels


def storm_tracks(
    n_tracks: int = 200, *, random_state: Any = None
) -> tuple[list[HostArray], Indices]:
    """Generate tracks like those of Pacific storms, in five families, in random order.

    The tracks of a family follow one route, each with its own detours, length and changes of
    speed. Those of the last family cross the date line.

    Parameters
    ----------
    n_tracks : int
    random_state : int or numpy.random.Generator, optional

    Returns
    -------
    tracks : list of n_tracks arrays of shape (length, 2)
        Latitude, and longitude east from 0 to 360, in degrees.
    families : ndarray of shape (n_tracks,)
        Each track's index in `STORM_FAMILIES`.
    """
    n, rng = check_integer("n_tracks", n_tracks), check_random_state(random_state)
    routes = list(_ROUTES.values())
    families = rng.permutation(n) % len(routes)
    return [_track(routes[family], rng) for family in families], families


def _track(route: _Route, rng: np.random.Generator) -> HostArray:
    length = round(route.steps * rng.uniform(0.55, 1.45))
    controls = route.controls + rng.normal(0, (1.2, 1.8)) + rng.normal(0, (1.5, 2.2), (4, 2))
    # A storm stalls and races: it is this uneven pace that DTW sees through.
    travelled = np.cumsum(np.exp(np.cumsum(rng.normal(0, 0.2, length))))
    start, end = rng.uniform(0, 0.12), rng.uniform(0.88, 1)
    t = np.interp(travelled, travelled[[0, -1]], (start, end))[:, None]
    powers = np.arange(4)
    curve = ((1, 3, 3, 1) * t**powers * (1 - t) ** powers[::-1]) @ controls
    return np.round(curve + np.cumsum(rng.normal(0, 0.15, (length, 2)), axis=0), 2)


def _directions(angles: HostArray) -> HostArray:
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _check_points(name: str, points: Any, ndim: int) -> HostArray:
    array = to_host(adopt(points, name))
    if array.ndim != ndim or array.shape[-1] != 2 or not array.size or not np.isfinite(array).all():
        shape = "(2,)" if ndim == 1 else "(n_clouds, 2)"
        raise ValueError(f"{name} must be finite numbers of shape {shape}; got {points!r}.")
    return array
