"""The `demo` command."""

from argparse import Namespace

import warpcluster as wc
from warpcluster.cli.fit import fit_kmeans, prepare_kmeans, start
from warpcluster.cli.terminal import Terminal
from warpcluster.io.dataset import Dataset


def run(args: Namespace, terminal: Terminal) -> None:
    folder = prepare_kmeans(args, [])
    tracks, families = wc.datasets.storm_tracks(args.tracks, random_state=args.seed or 0)
    dataset = Dataset(
        wc.as_series(tracks),
        [f"S{number + 1:03}" for number in range(len(tracks))],
        ["lat", "lon"],
        "long",
        [wc.datasets.STORM_FAMILIES[family] for family in families],
        roles={"id": ["storm"], "time": ["hour"], "values": ["lat", "lon"]},
    )
    dataset.notes.append("These storm tracks were generated, in five families.")
    args.truth = "family"
    if args.latlon is None and args.zscore is None:
        args.latlon = True
    fit_kmeans(start(args, dataset, terminal), folder, terminal)
    if folder is None:
        terminal.say("For a picture, the centres and the tracks: warpcluster demo --out demo")
