"""Compiles the kernels. ONEGIN_CHECKED=1 gives a build that checks every array index."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("ONEGIN_CHECKED") == "1"
CORES = os.cpu_count() or 1
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    # No kernel needs these, and they are much of the C that Cython would write.
    "autotestdict": False,
    "auto_pickle": False,
    "binding": False,
}
# Given here because a CFLAGS variable replaces Python's own -O3. Fused multiply-adds would make
# results depend on the processor.
FLAGS = [] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off"]
# Cython's support code for typed arrays, compiled once and not into every kernel.
SHARED = "onegin.system._cython_support"


def extension(source: Path) -> Extension:
    name = ".".join(source.relative_to("src").with_suffix("").parts)
    return Extension(name, [source.as_posix()], extra_compile_args=FLAGS)


def kernels() -> list[Extension]:
    """Translates every kernel to C, ready for the compiler."""
    sources = [Path("src", *SHARED.split(".")).with_suffix(".c"), *Path("src").rglob("*.pyx")]
    return cythonize(
        [extension(source) for source in sorted(sources)],
        force=True,
        nthreads=CORES,
        compiler_directives=DIRECTIVES,
        include_path=["src"],
        shared_utility_qualified_name=SHARED,
    )


# Cython's worker processes import this file again where they are spawned, as on Windows.
if __name__ == "__main__":
    setup(ext_modules=kernels(), options={"build_ext": {"parallel": CORES}})
