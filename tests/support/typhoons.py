"""The typhoon tracks of the reference data, read with no help from the package."""

import csv

import numpy as np


def read_typhoons(data_dir):
    """Return the (lat, lon) tracks and their published labels."""
    tracks = {}
    with (data_dir / "typhoon" / "tracks.csv").open() as file:
        for row in csv.DictReader(file):
            tracks.setdefault(row["storm"], []).append((float(row["lat"]), float(row["lon"])))
    with (data_dir / "typhoon" / "published_labels.csv").open() as file:
        labels = {row["storm"]: int(row["cluster"]) for row in csv.DictReader(file)}
    return [np.array(track) for track in tracks.values()], np.array([labels[s] for s in tracks])
