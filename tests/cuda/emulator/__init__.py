"""Runs the `.cu` files on the CPU, built by a C++ compiler, with a fibre for each CUDA thread.

It shows logic, not speed. Two environment variables make it stricter:

- `WARPCLUSTER_EMULATE_REVERSE=1` runs blocks, warps and lanes last to first.
- `WARPCLUSTER_EMULATE_SANITIZE=1` builds with AddressSanitizer and UBSan, which catch accesses out
  of bounds, misaligned vectors and integer overflow. docs/gpus.md has the command.
"""

import ctypes
import os
import platform
import re
import subprocess
import threading
from functools import cache
from pathlib import Path

import numpy as np

from tests.cuda.cache import cached

HERE = Path(__file__).parent
FLAGS = ["-std=c++17", "-shared", "-fPIC", "-ffp-contract=off", "-fno-math-errno"]
FLAGS += ["-fno-strict-aliasing", "-fno-exceptions", "-Wno-unknown-pragmas", "-pipe"]
if platform.machine() == "x86_64":
    FLAGS += ["-mfma", "-fcf-protection=none"]
if os.environ.get("WARPCLUSTER_EMULATE_SANITIZE"):
    # The sanitizer cannot follow a switch of stacks, so it watches the heap and shared memory.
    FLAGS += ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover", "--param=asan-stack=0"]

_ENTRY_POINTS = """
static void body(void** arguments) { emulator::call(KERNEL, arguments); }
extern "C" void describe(char* text) { emulator::describe(KERNEL, text); }
extern "C" const char* run(void** arguments, const unsigned* shape, bool reverse) {
    return emulator::launch(body, arguments, shape, reverse);
}
"""
_one_at_a_time = threading.Lock()


class KernelError(RuntimeError):
    """A kernel did what CUDA leaves undefined."""


def _build(code, *extra):
    command = [os.environ.get("CXX", "g++"), *FLAGS, "-x", "c++", "-", "-x", "none", *extra]

    def build(path):
        done = subprocess.run(
            [*command, f"-I{HERE}", "-o", path], input=code, text=True, capture_output=True
        )
        if done.returncode:
            raise RuntimeError(f"The kernel does not build for the CPU:\n{done.stderr}")

    return cached((command, code, (HERE / "device.h").read_text()), ".so", build)


@cache
def _scheduler():
    return str(_build((HERE / "scheduler.cpp").read_text(), "-O2"))


def _for_the_cpu(source):
    """Rewrite the declarations of shared memory, which no macro can."""
    source = re.sub(
        r"extern __shared__ (?:__align__\(\d+\) )?([\w ]+) (\w+)\[\];",
        r"\1* const \2 = (\1*)emulator::place.shared;",
        source,
    )
    return re.sub(
        r"__shared__ ([^;\[]*?(\w+)(?:\[[^;]*\])?);",
        r"static \1; { static emulator::Word at; emulator::poison(&\2, sizeof \2, at); }",
        source,
    )


class EmulatedKernel:
    """One kernel of `source`. `signature` has (is a pointer, dtype) for each parameter."""

    def __init__(self, source, expression):
        code = f'#include "device.h"\n#line 1\n{_for_the_cpu(source)}'
        code += _ENTRY_POINTS.replace("KERNEL", f"&{expression}")
        self._library = ctypes.CDLL(str(_build(code, "-O1", _scheduler())))
        self._library.run.restype = ctypes.c_char_p
        self.expression = expression
        text = ctypes.create_string_buffer(1024)
        self._library.describe(text)
        codes = re.findall("(.)(..)", text.value.decode())
        self.signature = [(star == "*", np.dtype(code)) for star, code in codes]

    def run(self, grid, block, arguments, shared):
        """Run it on `arguments`, which holds the bytes of each parameter."""
        pointers = (ctypes.c_char_p * len(arguments))(*arguments)
        shape = (ctypes.c_uint * 7)(*grid, *block, shared)
        reverse = bool(os.environ.get("WARPCLUSTER_EMULATE_REVERSE"))
        with _one_at_a_time:
            failure = self._library.run(pointers, shape, ctypes.c_bool(reverse))
        if failure:
            raise KernelError(f"{self.expression}: {failure.decode()}")
