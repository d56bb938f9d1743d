"""Run the suites, print their tables and, with --write, put them in docs/benchmarks.md.

A suite is a module of `benchmarks.suites`. Its docstring's first line is its title, the rest is
its method, and its `rows(seed)` yields `harness.Row`s.
"""

import argparse
import pkgutil
import re
import secrets
import sys
from importlib import import_module
from pathlib import Path

from benchmarks import harness, suites

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"


def run_suite(name, seed):
    """Print a suite's section as it is measured, and return it."""
    suite = import_module(f"benchmarks.suites.{name}")
    title, _, method = suite.__doc__.strip().partition("\n")
    lines = [f"## {title.rstrip('.')}\n", f"{method.strip()}\n"]
    lines += [f"`python -m benchmarks {name} --seed {seed}`\n", harness.HEADER]
    print(*lines, sep="\n", flush=True)
    for row in suite.rows(seed):
        lines.append(row.markdown())
        print(lines[-1], flush=True)
    print()
    return "\n".join(lines)


def write_section(name, section):
    block = f"<!-- {name} -->\n{section}\n<!-- end -->"
    pattern = rf"<!-- {name} -->.*?<!-- end -->"
    page, found = re.subn(pattern, lambda _: block, PAGE.read_text("utf-8"), flags=re.DOTALL)
    PAGE.write_text(page if found else f"{page}\n{block}\n", "utf-8")


def main():
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(names)} (default: all)")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10_000))
    parser.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(names):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    for name in args.suites or names:
        try:
            section = run_suite(name, args.seed)
        except harness.Unavailable as reason:
            print(f"Suite {name} did not run: {reason}.\n", file=sys.stderr)
            if args.suites:
                sys.exit(1)
        else:
            if args.write:
                write_section(name, section)


if __name__ == "__main__":
    main()
