"""The words of the summary: how the input was read and measured, and what was found."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from warpcluster.cli.job import Job
from warpcluster.cli.outcome import Outcome
from warpcluster.cli.terminal import Terminal
from warpcluster.data.arrays import HostArray
from warpcluster.data.metrics import Metric
from warpcluster.io.cells import COORDINATES, role_of
from warpcluster.io.order import natural_sorted
from warpcluster.io.phrases import count, listed, shown

_MOST_ROWS, _MOST_COLUMNS = 40, 30
_SPREAD_SAMPLE = 20_000


def coordinates(columns: Sequence[str]) -> list[int]:
    """Return the columns named like latitude and longitude, in that order, or none."""
    roles = [role_of(name) for name in columns[:100]]
    return [roles.index(role) for role in COORDINATES] if set(COORDINATES) <= set(roles) else []


def describe_metric(metric: Metric, scaler: Any) -> str:
    name, dtw = metric.name, metric.dtw
    if name == "dtw":
        window = "no window" if dtw.window is None else f"a window of {count(dtw.window, 'step')}"
        name = f"DTW with {window} and {dtw.cost} steps" + ", in km on the globe" * dtw.latlon
    scaling = "" if scaler is None else f", after a z-score of each {scaler.per}"
    return f"Distance: {name}{scaling}."


def describe_input(job: Job, terminal: Terminal) -> None:
    dataset = job.dataset
    terminal.say(str(dataset))
    terminal.say(describe_metric(job.metric, job.scaler))
    if job.args.command == "predict" or job.metric.name == "precomputed":
        return
    if not dataset.is_series and len(dataset.columns) >= 10 and job.args.metric is None:
        terminal.say("  If each row is a series, --metric dtw lets it warp in time.")
    if job.metric.dtw.latlon:
        return
    if pair := coordinates(dataset.columns):
        names = " and ".join(shown(dataset.columns[column]) for column in pair)
        advice = "; --latlon measures on the globe, in km" * job.by_dtw
        terminal.say(f"  {names} look like degrees, but are taken as plain numbers{advice}.")
    if job.scaler is None and len(dataset.columns) > 1:
        values = dataset.data.values if dataset.is_series else dataset.data
        sample = values[
            :: max(1, values.size // (50 * _SPREAD_SAMPLE), len(values) // _SPREAD_SAMPLE)
        ]
        with np.errstate(all="ignore"):
            spread = sample.var(axis=0, dtype=np.float64)
            share = spread.max() / spread.sum()
        if share >= (0.9 if len(spread) == 2 else 0.8):
            terminal.say(
                f"  {shown(dataset.columns[spread.argmax()])} has {min(share, 0.99):.0%} of the "
                "variance, so it dominates the distances; --zscore feature evens them out."
            )


def describe_outcome(job: Job, outcome: Outcome, terminal: Terminal) -> None:
    if outcome.sweep is not None:
        terminal.say(_sweep(outcome.sweep))
    terminal.say(_headline(job, outcome))
    ids, sizes = job.dataset.ids, outcome.sizes
    distances = outcome.distances if outcome.per_step is None else outcome.per_step
    means = np.bincount(outcome.labels, distances, outcome.k) / np.maximum(sizes, 1)
    header = ["cluster", "size", "mean distance" + " a step" * job.by_dtw, "most typical"]
    rows = [
        [str(cluster), f"{size:,}", *([_figure(mean), shown(ids[member])] if size else ["", ""])]
        for cluster, (size, mean, member) in enumerate(
            zip(sizes, means, outcome.typical.tolist(), strict=True)
        )
    ]
    terminal.say(_aligned(header, rows, left=3))
    if outcome.silhouettes is not None:
        terminal.say(f"Mean silhouette: {np.nanmean(outcome.silhouettes):.3f}")
    if job.dataset.truth is not None and job.args.truth is not None:
        terminal.say(_comparison(job.dataset.truth, outcome))
    if job.args.out and job.args.command == "kmeans" and not job.keeps_units:
        terminal.say("The centres are in scaled units: each sample had a scale of its own.")


def _figure(number: float) -> str:
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e12 else f"{number:.4g}"


def _headline(job: Job, outcome: Outcome) -> str:
    args, model, found = job.args, outcome.model, count(outcome.k, "cluster")
    if args.command == "predict":
        return f"Assigned to the {found} of the model."
    if outcome.tree is not None:
        return f"Linkage ({args.method}): {found}."
    if args.command == "kmedoids":
        return f"k-medoids: {found}, inertia {_figure(model.inertia_)}, seed {job.seed}."
    stopped = " (the limit, --max-iter)" * (model.n_iter_ >= model.max_iter)
    return (
        f"k-means: {found}, inertia {_figure(model.inertia_)} after "
        f"{count(model.n_iter_, 'update')}{stopped}, seed {job.seed}."
    )


def _sweep(sweep: Any) -> str:
    rows = []
    for k, model, inertia, score in zip(
        sweep.ks, sweep.models, sweep.inertia, sweep.silhouette, strict=True
    ):
        sizes = listed([str(size) for size in np.bincount(model.labels_, minlength=k)])
        rows.append([str(k), _figure(inertia), "" if np.isnan(score) else f"{score:.3f}", sizes])
    best, edge = sweep.best_k, ""
    if best == sweep.ks[-1]:
        edge = " It is at the edge of the range, so a larger k may do better."
    elif best in (sweep.ks[0], 2):
        edge = " It is at the edge of the range" + (
            ", and silhouettes tend to favour 2."
            if best == 2
            else ", so a smaller k may do better."
        )
    table = _aligned(["k", "inertia", "silhouette", "sizes"], rows, left=3, most=len(rows))
    return f"Scores for each k:\n{table}\nk = {best} has the best silhouette.{edge}"


def adjusted_rand_index(table: HostArray) -> float:
    """Return Hubert and Arabie's index from a contingency table."""

    def pairs(counts: Any) -> float:
        return float(np.sum(counts * (counts - 1.0)) / 2)

    rows, columns = pairs(table.sum(axis=1)), pairs(table.sum(axis=0))
    chance = rows * columns / (pairs(table.sum()) or 1)
    best = (rows + columns) / 2
    return 1.0 if best == chance else (pairs(table) - chance) / (best - chance)


def _comparison(truth: list[str], outcome: Outcome) -> str:
    names = natural_sorted(set(truth))
    if len(names) * outcome.k > 10**8:
        raise ValueError(f"--truth has {len(names):,} distinct labels, too many to compare with.")
    numbers = {name: number for number, name in enumerate(names)}
    cells = np.array([numbers[name] for name in truth]) * outcome.k + outcome.labels
    table = np.bincount(cells, minlength=len(names) * outcome.k).reshape(len(names), outcome.k)
    score = f"Adjusted Rand index: {adjusted_rand_index(table):.3f}"
    if outcome.k > _MOST_COLUMNS:
        return score
    rows = [[shown(name), *map(str, row)] for name, row in zip(names, table.tolist(), strict=True)]
    header = ["", *map(str, range(outcome.k))]
    return f"Known labels against clusters:\n{_aligned(header, rows, left=0)}\n{score}"


def _aligned(header: list[str], rows: list[list[str]], left: int, most: int = _MOST_ROWS) -> str:
    """Lay out a table. Column `left` is text, and the others are numbers."""

    def width(cell: str) -> int:
        return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in cell)

    table = [header, *rows[:most]]
    widths = [max(map(width, column)) for column in zip(*table, strict=True)]
    lines = []
    for row in table:
        pads = [" " * (room - width(cell)) for room, cell in zip(widths, row, strict=True)]
        cells = [c + pads[i] if i == left else pads[i] + c for i, c in enumerate(row)]
        lines.append(f"  {'  '.join(cells)}".rstrip())
    return "\n".join(lines + [f"  ... and {len(rows) - most:,} more"] * (len(rows) > most))
