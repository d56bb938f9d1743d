"""The examples of the README and the manual run, and the reference matches the code.

Each page runs from top to bottom in an empty folder, with one Python namespace. A comment that
reads `# prints: TEXT` promises a line of output, and a block that has one may print only those.
A shell block runs if it calls `warpcluster`.
`<!-- not run: reason -->` on the line before a block leaves it out.
"""

import inspect
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from matplotlib import pyplot

import warpcluster as wc

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run: [^\n]+ -->\n)?^( *)```(\w*)\n(.*?)^\2```$", re.M | re.S)
SETUP_LINE = re.compile(r"^.*\b(pipx?|uvx?|nox|pytest|git|python3? -m) .*$", re.M)
#: The command of this interpreter and this checkout, whatever else is on the path.
COMMAND = """warpcluster() {
    "$PYTHON" -c 'import sys, warpcluster.cli; sys.exit(warpcluster.cli.main())' "$@"
}
"""

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_examples(page, capsys):
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        left_out, _, language, code = block.groups()
        code = textwrap.dedent(code)
        if language == "python" and not left_out:
            lines_above = "\n" * text.count("\n", 0, block.start(4))
            exec(compile(lines_above + code, str(page), "exec"), namespace)
            pyplot.close("all")
            printed = capsys.readouterr().out.splitlines()
            if promised := re.findall(r"# prints: (.*)", code):
                assert set(promised) == set(printed)
        elif language in ("sh", "bash") and not left_out:
            run_commands(SETUP_LINE.sub("", code))


def run_commands(script):
    if re.search(r"^\s*warpcluster ", script, re.M):
        source = str(Path(wc.__file__).parent.parent)
        env = os.environ | {"PYTHON": sys.executable, "PYTHONPATH": source}
        command = ["bash", "-eo", "pipefail", "-c", COMMAND + script]
        done = subprocess.run(command, env=env, capture_output=True, text=True, input="")
        assert done.returncode == 0, f"{script}\n{done.stderr}"


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    return tmp_path


@each_page
def test_examples_run(page, empty_folder, capsys):
    run_examples(page, capsys)


@pytest.mark.parametrize(
    ("language", "code"),
    [("python", "assert 0"), ("python", "print(1)  # prints: 2"), ("sh", "warpcluster nonsense")],
)
def test_a_wrong_example_fails_unless_it_is_left_out(empty_folder, capsys, language, code):
    page, block = empty_folder / "page.md", f"```{language}\n{code}\n```\n"
    page.write_text(f"<!-- not run: it is wrong -->\n{block}")
    run_examples(page, capsys)
    page.write_text(block)
    with pytest.raises(AssertionError):
        run_examples(page, capsys)


@each_page
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def public_signatures():
    for name in wc.__all__:
        value = getattr(wc, name)
        if inspect.ismodule(value):
            members = {f"{name}.{member}": getattr(value, member) for member in value.__all__}
        else:
            members = {name: value}
        for path, member in members.items():
            if callable(member):
                assert inspect.getdoc(member), path
                parameters = inspect.signature(member).parameters.values()
                bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
                yield f"wc.{path}{bare}".replace("'", '"')


def test_the_reference_has_every_public_signature():
    text = (ROOT / "docs" / "api.md").read_text("utf-8")
    blocks = "".join(block[4] for block in BLOCK.finditer(text) if block[3] == "text")
    listed = [" ".join(entry.split()) for entry in re.findall(r"^wc\..*(?:\n .*)*", blocks, re.M)]
    assert sorted(listed) == sorted(public_signatures())
