"""Latitude and longitude as points in space, so that DTW on the globe needs no new kernel."""

import math

import numpy as np

from warpcluster.data.arrays import FLOAT64, Array, HostArray, cast, namespace, to_host
from warpcluster.data.series import Series

EARTH_RADIUS_KM = 6371.0088


def check_degrees(X: Series, name: str) -> None:
    """Refuse series that are not latitude and longitude."""
    if X.channels != 2:
        raise ValueError(
            f"latlon=True needs 2 channels, latitude then longitude, but {name} has {X.channels}."
        )
    if max(-X.extent.low[0], X.extent.high[0]) > 90:
        latitudes = to_host(X.values[:, 0]).astype(np.float64)
        step = int(np.argmax(np.abs(latitudes) > 90))
        series, position = X.locate(step)
        raise ValueError(
            f"Series {series} of {name} has latitude {latitudes[step]:g} at position "
            f"{position}, which is beyond 90 degrees. The channels are latitude, then longitude."
        )


def to_points(degrees: Array) -> Array:
    """Convert (steps, 2) degrees to (steps, 3) kilometres, in float64."""
    xp, degrees = namespace(degrees), cast(degrees, FLOAT64)
    lat, lon = degrees[:, 0] * (math.pi / 180), (degrees[:, 1] % 360) * (math.pi / 180)
    ring = xp.cos(lat)
    return EARTH_RADIUS_KM * xp.stack([ring * xp.cos(lon), ring * xp.sin(lon), xp.sin(lat)], axis=1)


def to_degrees(points: HostArray, west: float) -> HostArray:
    """Convert (steps, 3) points to degrees, with longitudes from `west` to `west + 360`."""
    x, y, z = points.astype(np.float64).T
    lon = np.degrees(np.arctan2(y, x))
    lon = np.where(lon < west, lon + 360, lon)
    return np.stack([np.degrees(np.arctan2(z, np.hypot(x, y))), lon], axis=1)
