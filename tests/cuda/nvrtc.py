"""Compiles kernels for real GPUs as CuPy would, and reads the result. It needs no driver."""

import json
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from cuda.bindings import nvrtc
from cuda.pathfinder import find_nvidia_binary_utility

from tests.cuda.cache import cached
from warpcluster.backends.cuda.launch import OPTIONS
from warpcluster.backends.cuda.wavefront import Job


@dataclass
class Compiled:
    cubin: Path
    registers: int
    #: Bytes of local memory: spills, and arrays that were indexed by a variable.
    local_bytes: int
    #: The width in bits of each parameter.
    widths: list[int]
    warnings: list[str]
    float_atomics: bool

    def instructions(self):
        """Return the machine code, as (label or None, instruction) pairs."""
        command = [find_nvidia_binary_utility("nvdisasm"), "-c", self.cubin]
        text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        return re.findall(r"(?:^(\.L_\w+):\n)?\s*/\*[0-9a-f]{4,}\*/\s+(.*?) ?;", text, re.MULTILINE)

    def loops(self):
        """Return the instructions of each loop that has no other inside it."""
        code, starts, spans = self.instructions(), {}, []
        for at, (label, instruction) in enumerate(code):
            starts[label] = at
            target = re.search(r"BRA.*`\((\S+)\)", instruction)
            if target and starts.get(target[1], at) < at:
                spans.append((starts[target[1]], at + 1))
        # Code placed after the end of the kernel also jumps backwards, but is no loop.
        spans = [s for s in spans if not any(text == "EXIT" for _, text in code[s[0] : s[1]])]
        inner = [s for s in spans if not any(s != t and s[0] <= t[0] < t[1] <= s[1] for t in spans)]
        return [[instruction for _, instruction in code[start:stop]] for start, stop in inner]


def _checked(status, *results):
    if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
        raise RuntimeError(f"NVRTC failed: {status!r}")
    return results[0] if results else None


def _fetch(program, what):
    buffer = bytearray(_checked(*getattr(nvrtc, f"nvrtcGet{what}Size")(program)))
    _checked(*getattr(nvrtc, f"nvrtcGet{what}")(program, buffer))
    return bytes(buffer)


@cache
def compile_kernel(source, expression, architecture):
    options = [*OPTIONS, "-ftz=true", f"-arch={architecture}", "--ptxas-options=-v"]
    options.append("--diag-suppress=177")  # a constant that only the file's other kernels use

    def build(path):
        program = _checked(*nvrtc.nvrtcCreateProgram(source.encode(), b"kernel.cu", 0, [], []))
        try:
            _checked(*nvrtc.nvrtcAddNameExpression(program, expression.encode()))
            (status,) = nvrtc.nvrtcCompileProgram(
                program, len(options), [option.encode() for option in options]
            )
            log = _fetch(program, "ProgramLog").decode()
            if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
                raise RuntimeError(f"{expression} does not compile for {architecture}:\n{log}")
            name = _checked(*nvrtc.nvrtcGetLoweredName(program, expression.encode())).decode()
            ptx, cubin = _fetch(program, "PTX").decode(), _fetch(program, "CUBIN")
        finally:
            nvrtc.nvrtcDestroyProgram(program)
        report = log[log.index(f"Function properties for {name}") :]
        facts = {
            "cubin": cached(cubin, ".cubin", lambda file: file.write_bytes(cubin)).name,
            "registers": int(re.search(r"Used (\d+) registers", report)[1]),
            "local_bytes": int(re.search(r"(\d+) bytes stack frame", report)[1]),
            "widths": list(map(int, re.findall(rf"\.param \.\w(\d+) [^,\n]*{name}_param_", ptx))),
            "warnings": re.findall(r".*warning.*", log),
            "float_atomics": bool(re.search(r"\b(atom|red)\.\S*\.f(32|64)\b", ptx)),
        }
        path.write_text(json.dumps(facts))

    path = cached((source, expression, options, nvrtc.nvrtcVersion()[1:]), ".json", build)
    facts = json.loads(path.read_text())
    return Compiled(path.with_name(facts.pop("cubin")), **facts)


def dtw_instructions_a_cell(dtype, channels, band=None, record=False):
    """Count every instruction of the wavefront's inner loop for sm_90, over the cells it does."""
    job = Job(np.dtype(dtype), channels, False, record, 256, 256, band)
    layout = job.layout(8)
    kernel = job.kernel(layout)
    loops = compile_kernel(kernel.source, kernel.expression, "sm_90").loops()
    loop = max(loops, key=len)
    # However it was unrolled, each row of a lane takes one shuffle for each 32 bits.
    rows = sum("SHFL.UP" in instruction for instruction in loop) / (job.dtype.itemsize // 4)
    return len(loop) / (rows * layout.columns)
