"""The commands and their help. Nothing heavy is imported here, so that `--help` is quick."""

import argparse
from typing import Any, NoReturn

from warpcluster import __version__
from warpcluster.cli import flags

_METHODS = ("ward", "single", "complete", "average", "weighted", "centroid", "median")
_METRICS = ("dtw", "euclidean", "sqeuclidean", "manhattan", "cosine")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


class _Command(_Parser):
    """Takes files before, between and after its flags, and refuses other commands' flags."""

    _inside = False

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self._inside:
            return super().parse_known_args(args, namespace)
        self._inside = True
        found, unknown = self.parse_known_intermixed_args(args, namespace)
        if unknown:
            self.error(f"{unknown[0]} does not apply to this command")
        return found, []


def make_parser() -> argparse.ArgumentParser:
    layout: dict[str, Any] = {
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,
    }
    parser = _Parser(
        "warpcluster",
        description="Cluster time series and tables, on a CPU or a CUDA GPU.",
        epilog="examples:\n  warpcluster demo --out demo\n  warpcluster kmeans tracks.csv -k 5",
        **layout,
    )
    parser.add_argument("--version", action="version", version=f"warpcluster {__version__}")
    commands = parser.add_subparsers(
        title="commands", dest="command", metavar="COMMAND", parser_class=_Command
    )

    def command(name: str, run: str, usage: str, summary: str, *examples: str) -> Any:
        sub = commands.add_parser(
            name,
            prog=f"warpcluster {name}",
            usage=f"%(prog)s {usage}[options]",
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog="examples:" + "".join(f"\n  warpcluster {name} {line}" for line in examples),
            **layout,
        )
        sub.set_defaults(run=run)
        return sub

    kmeans = command(
        *("kmeans", "fit.kmeans", "FILE... -k K "),
        "cluster with k-means: series under DTW, a table's rows as vectors",
        "tracks.csv -k 5 --id storm --time time --values lat,lon --out result",
        "iris.csv -k 2..10 --truth Species",
    )
    _add_files(kmeans)
    flags.add_k(kmeans, required=True)
    _add_kmeans(kmeans, ("dtw", "euclidean", "cosine"))
    flags.add_reading(kmeans, weights=True)

    kmedoids = command(
        *("kmedoids", "fit.kmedoids", "FILE... -k K "),
        "cluster around the most typical samples, under any metric",
        "tracks/ -k 5 --latlon --out result",
    )
    _add_files(kmedoids)
    flags.add_k(kmedoids, required=True)
    kmedoids.add_argument(
        "--sample-size",
        type=flags.whole(2),
        metavar="N",
        help="fit on draws of N samples (CLARA), when all the distances would not fit",
    )
    _add_shared(kmedoids, (*_METRICS, "precomputed"))
    flags.add_reading(kmedoids, weights=True)

    linkage = command(
        *("linkage", "fit.linkage", "FILE... (-k K | --height H) "),
        "build a tree of merges, and cut it into clusters",
        "iris.csv -k 3 --truth Species --out result",
        "tracks.csv --method average --height 40",
    )
    _add_files(linkage)
    cut = linkage.add_mutually_exclusive_group(required=True)
    flags.add_k(cut, required=False)
    cut.add_argument("--height", type=flags.nonnegative, metavar="H", help="cut at this height")
    linkage.add_argument(
        "--method", "--linkage", choices=_METHODS, default="ward", help="default: ward"
    )
    _add_shared(linkage, (*_METRICS, "precomputed"))
    flags.add_reading(linkage)

    distances = command(
        *("distances", "distances.run", "FILE... "),
        "compute the distance between every two samples",
        "tracks.csv --latlon > distances.csv",
        "series.npy --window 10 --format npy --out result",
    )
    _add_files(distances)
    distances.add_argument(
        "--format",
        choices=("square", "pairs", "npy"),
        default="square",
        help="a square table (the default), a pair a row, or SciPy's condensed array in --out",
    )
    flags.add_out(distances, pictures=False)
    flags.add_distance(distances, _METRICS)
    flags.add_computing(distances, scheduler=True)
    flags.add_reading(distances, truth=False)

    predict = command(
        *("predict", "predict.run", "MODEL FILE... "),
        "assign new samples to the clusters of a saved model",
        "result/model.npz new_tracks.csv",
    )
    predict.add_argument("model", metavar="MODEL", help="a model.npz, or the folder that has it")
    _add_files(predict)
    flags.add_out(predict)
    flags.add_computing(predict, scheduler=False)
    flags.add_reading(predict)

    info = command(
        *("info", "info.run", "[FILE...] "),
        "show how files would be read, what a model is, or what this machine can use",
        "",
        "tracks.csv",
        "result/model.npz",
    )
    _add_files(info, "*")
    info.add_argument("--latlon", action="store_true", default=None, help="read as coordinates")
    flags.add_reading(info, weights=True)

    demo = command(
        *("demo", "demo.run", ""),
        "cluster generated storm tracks with k-means under DTW",
        "--out demo",
    )
    flags.add_k(demo, required=False, default="5")
    demo.add_argument(
        "--tracks", type=flags.whole(1), default=200, metavar="N", help="default: 200"
    )
    _add_kmeans(demo, ("dtw",))
    return parser


def _add_files(parser: Any, how_many: str = "+") -> None:
    parser.add_argument(
        "files",
        nargs=how_many,
        metavar="FILE",
        help="CSV, TSV, xlsx, Parquet, UCR, .ts, .npy or .npz files, folders of them, or -",
    )


def _add_shared(parser: Any, metrics: tuple[str, ...], scheduler: bool = False) -> None:
    flags.add_out(parser)
    flags.add_scores(parser)
    flags.add_distance(parser, metrics)
    flags.add_computing(parser, scheduler)


def _add_kmeans(parser: Any, metrics: tuple[str, ...]) -> None:
    flags.add_kmeans(parser)
    _add_shared(parser, metrics, scheduler=True)
