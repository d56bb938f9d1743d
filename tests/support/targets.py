"""The backends that the suite runs on. One that was asked for and is missing fails the run."""

from dataclasses import dataclass, field

import numpy as np

from warpcluster.backends.cuda import why_unusable
from warpcluster.backends.select import Placement
from warpcluster.data.arrays import to_host

#: What each value of `--backend` runs.
TARGETS = {
    "numpy": ["numpy"],
    "portable": ["portable"],
    "strict": ["strict"],
    "cuda-emulated": ["cuda-emulated"],
    "cupy": ["cupy", "cupy-portable"],
}


@dataclass
class Target:
    """An array library, a device, and the options that pick a backend there."""

    name: str
    xp: object = np
    device: object = None
    options: dict = field(default_factory=dict)

    def array(self, x, dtype=None):
        return self.xp.asarray(np.array(x, dtype=dtype, order="C"), device=self.device)

    def series(self, items, dtype=None):
        return [self.array(item, dtype) for item in items]

    def backend(self, **limits):
        return Placement(**self.options, **limits).open(self.array([0.0]))

    def host(self, result):
        """Check that a result came back where the input was, and return it as NumPy."""
        like = self.array([0.0])
        assert type(result) is type(like)
        assert result.device == like.device
        return to_host(result)


def make_target(name):
    if name == "numpy":
        return Target(name)
    if name == "portable":
        return Target(name, options={"backend": "portable"})
    if name == "strict":
        import array_api_strict

        return Target(name, array_api_strict, array_api_strict.Device("device1"))
    if name == "cuda-emulated":
        from tests.cuda import standin

        standin.install()
    if reason := why_unusable():
        raise RuntimeError(f"The {name} tests need a GPU: {reason}")
    import array_api_compat.cupy

    options = {"backend": "portable"} if name == "cupy-portable" else {}
    return Target(name, array_api_compat.cupy, options=options)
