"""Compiles the kernels. ONEGIN_CHECKED=1 gives a build that checks every array index."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("ONEGIN_CHECKED") == "1"
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "autotestdict": False,
}
# Given here because a CFLAGS variable replaces Python's own -O3. Fused multiply-adds would make
# results depend on the processor.
FLAGS = [] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off"]

kernels = [
    Extension(
        ".".join(path.relative_to("src").with_suffix("").parts),
        [path.as_posix()],
        extra_compile_args=FLAGS,
    )
    for path in sorted(Path("src").rglob("*.pyx"))
]
setup(
    ext_modules=cythonize(
        kernels, force=True, compiler_directives=DIRECTIVES, include_path=["src"]
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
