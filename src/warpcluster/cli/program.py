"""Running a command, and ending in one line whatever goes wrong."""

import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from warpcluster.cli.parser import make_parser
from warpcluster.cli.terminal import Terminal

_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. With no `argv`, the process is ours to set up."""
    if argv is None:
        _set_up_process()
    parser = make_parser()
    terminal = Terminal()
    try:
        args = parser.parse_args(argv)
        if args.command is None:
            parser.print_help()
            return 0
        if sys.stdout is None:
            raise OSError("Standard output is closed.")
        # Only now is anything heavy imported, and only what this command needs.
        module, _, function = args.run.rpartition(".")
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: terminal.warn(str(message))
            getattr(import_module(f"warpcluster.cli.{module}"), function)(args, terminal)
        terminal.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        terminal.flush()
        _drop_output()
        return _PIPE_CLOSED
    except Exception as error:
        if os.environ.get("WARPCLUSTER_TRACEBACK"):
            raise
        terminal.fail(error)
        if argv is None:
            _drop_output()
        return 1
    finally:
        if argv is None:
            gc.freeze()
    return 0


def _set_up_process() -> None:
    # Python would put off Ctrl-C until a compiler or a parser returns. There is nothing to tidy
    # up, except while files are written, and `Folder` takes the signal back for that.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make many objects and no garbage; searching them takes a tenth of a short run.
    gc.set_threshold(1_000_000)
    if sys.version_info >= (3, 15):
        # scikit-learn's base classes import much of SciPy, which no command calls.
        sys.set_lazy_imports_filter(lambda importer, *_: str(importer).startswith("sklearn."))
        sys.set_lazy_imports("all")


def _drop_output() -> None:
    """Keep Python from trying, and failing, to flush standard output again as it exits."""
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
