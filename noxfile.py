"""One test suite on each backend, and the checks around it. `nox --list` shows the sessions."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv|virtualenv"
nox.options.error_on_missing_interpreters = True

PROJECT = nox.project.load_toml("pyproject.toml")["project"]
LINUX = sys.platform == "linux"


def cuda_major():
    """Return the CUDA version that the driver supports, or None if there is no GPU."""
    if shutil.which("nvidia-smi"):
        found = subprocess.run(["nvidia-smi"], capture_output=True, text=True)
        if found.returncode == 0:
            return 12 if "CUDA Version: 12" in found.stdout else 13
    return None


CUDA = cuda_major()
if not CUDA:
    print("No GPU was found, so the cupy session is left out of the default run.")
if not LINUX:
    print("The cuda-emulated and no-driver sessions need Linux, and are left out.")


def pytest(session, *args, extras="test", workers="2"):
    session.install("-e", f".[{extras}]")
    session.run("python", "-m", "pytest", "-q", "-n", workers, *args, *session.posargs)


@nox.session
def lint(session):
    """Check the style of all code, and the types of the source."""
    session.install("-e", ".", "ruff", "mypy", "pandas-stubs", "types-psutil", "types-tqdm")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")


@nox.session
def numpy(session):
    """The Numba kernels, and everything that is not particular to a backend."""
    pytest(session, "--backend=numpy")


@nox.session
def portable(session):
    """The array API code on NumPy arrays."""
    pytest(session, "--backend=portable")


@nox.session
def strict(session):
    """The array API code on array-api-strict's second device."""
    pytest(session, "--backend=strict")


@nox.session(name="cuda-emulated", default=LINUX)
def cuda_emulated(session):
    """The CUDA kernels, compiled by NVRTC and run on the CPU behind a stand-in for CuPy."""
    pytest(session, "--backend=cuda-emulated", extras="test,cuda-tools")


@nox.session(default=bool(CUDA))
def cupy(session):
    """The CUDA kernels, and the array API code, on a real GPU."""
    pytest(session, "--backend=cupy", extras=f"test,cuda{CUDA or 13}", workers="0")


@nox.session(name="no-driver", default=LINUX and not CUDA)
def no_driver(session):
    """The real CuPy on a machine with no GPU."""
    session.install("cupy-cuda13x")
    pytest(session, "tests/cuda/real_cupy.py", workers="0")


@nox.session
def dask(session):
    """Worker processes on the loopback address."""
    pytest(session, "tests/dask", extras="test,dask", workers="0")


@nox.session
def bare(session):
    """A built wheel with no extras, used from outside the checkout."""
    scratch = Path(session.create_tmp()).resolve()
    session.install("build")
    session.run("python", "-m", "build", "--wheel", "--outdir", str(scratch), silent=True)
    (wheel,) = scratch.glob("*.whl")
    sources = {path.relative_to("src").as_posix() for path in Path("src").rglob("*.cu*")}
    if missing := {"warpcluster/py.typed", *sources} - set(zipfile.ZipFile(wheel).namelist()):
        session.error(f"The wheel lacks {sorted(missing)}")
    session.install(str(wheel))
    with session.chdir(scratch):
        session.run("python", "-c", "import warpcluster; warpcluster.show_backends()")
        session.run("warpcluster", "demo", "--out", "demo", silent=True)


@nox.session(default=False)
def torch(session):
    """PyTorch tensors in and out."""
    session.install("torch")
    pytest(session, "tests/torch", extras=f"test,cuda{CUDA}" if CUDA else "test", workers="0")


@nox.session(python=["3.12", "3.13", "3.14"], default=False)
def pythons(session):
    """The NumPy and emulated CUDA suites, from the checkout, as a GPU host's Python runs them."""
    extras = PROJECT["optional-dependencies"]
    session.install(*PROJECT["dependencies"], *extras["test"], *extras["cuda-tools"])
    session.env["PYTHONPATH"] = str(Path("src").resolve())
    for backend in ("numpy", "cuda-emulated"):
        session.run(
            "python", "-m", "pytest", "-q", "-n", "2", "--backend", backend, *session.posargs
        )


@nox.session(default=False)
def oldest(session):
    """The NumPy and Dask suites on the oldest versions that pyproject.toml allows."""
    wanted = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dask"]
    session.install("-e", ".[test]", *(r.replace(">=", "==") for r in wanted))
    session.env.update(SCIPY_ARRAY_API="1", NUMBA_CACHE_DIR=session.create_tmp())
    session.run("python", "-m", "pytest", "-q", "-n", "2", *session.posargs)
    session.run("python", "-m", "pytest", "-q", "tests/dask", *session.posargs)
