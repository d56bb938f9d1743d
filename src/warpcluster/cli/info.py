"""The `info` command."""

import zipfile
from argparse import Namespace
from pathlib import Path

import warpcluster as wc
from warpcluster.cli.flags import refuse
from warpcluster.cli.job import READ_FLAGS, read_input
from warpcluster.cli.predict import Saved
from warpcluster.cli.summary import describe_metric
from warpcluster.cli.terminal import Terminal, as_flags
from warpcluster.io.phrases import listed


def run(args: Namespace, terminal: Terminal) -> None:
    if not args.files:
        refuse(args, "needs a file to read", *READ_FLAGS)
        wc.show_backends()
    elif len(args.files) == 1 and (path := _model_at(Path(args.files[0]))):
        refuse(args, "does not apply to a model", *READ_FLAGS)
        _show_model(Saved.load(path))
    else:
        dataset = read_input(args)
        print(as_flags(f"{dataset}\n  The samples: {listed(dataset.ids)}"), flush=True)


def _model_at(path: Path) -> Path | None:
    path = path / "model.npz" if path.is_dir() else path
    if not path.is_file() or not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        return path if "warpcluster.npy" in archive.namelist() else None


def _show_model(saved: Saved) -> None:
    estimator, reading = saved.estimator, saved.reading
    options = {k: v for k, v in estimator.get_params().items() if isinstance(v, str | int | float)}
    lines = [
        f"{type(estimator).__name__}: " + " ".join(f"{k}={v!r}" for k, v in options.items()),
        describe_metric(saved.metric, saved.scaler),
        f"Fitted on {reading.get('size') or format(len(estimator.labels_), ',') + ' samples'}.",
    ]
    lines += [f"  {role}: {listed(names)}" for role, names in reading.get("roles", {}).items()]
    lines += [as_flags(f"  {name}={value!r}") for name, value in reading.get("flags", {}).items()]
    print(*lines, sep="\n", flush=True)
