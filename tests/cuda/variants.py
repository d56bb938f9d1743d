"""The variants of each kernel that may be launched, as its `.cu` file declares them.

Comment lines above a kernel, such as `// Variants: <float|double, 4|8>`, list its template
arguments. With none, each parameter must be a type, and is float or double. The stand-in refuses
any other variant, so whatever the tests launch is also compiled for a GPU.
"""

import re
from functools import cache
from itertools import product

from warpcluster.backends.cuda.launch import DECLARATION, KERNELS, Kernel, source_of


@cache
def declared(source):
    """Return the (name, template arguments) of each variant in `source`."""
    found, start = [], 0
    for match in DECLARATION.finditer(source):
        lines = re.findall(r"// Variants: <(.*)>", source[start : match.start()])
        choices = [[part.strip().split("|") for part in line.split(",")] for line in lines]
        count = len(match["template"].split(",")) if match["template"] else 0
        for choice in choices or [[["float", "double"]] * count]:
            found += [(match["name"], arguments) for arguments in product(*choice)]
        start = match.end()
    return found


def kernels_of(file):
    source = source_of(KERNELS / f"{file}.cu")
    return [Kernel(source, name, arguments) for name, arguments in declared(source)]


def tampered(right, wrong):
    """Return a stand-in for `launch.kernel` whose sources have a fault, to show a test can fail."""

    def kernel(file, name, *template):
        return Kernel(source_of(KERNELS / f"{file}.cu").replace(right, wrong), name, template)

    return kernel


FILES = sorted(path.stem for path in KERNELS.glob("*.cu"))
