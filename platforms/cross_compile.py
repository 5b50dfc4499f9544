"""Installs Onegin for another platform: `cross_compile.py SITE_PACKAGES SUFFIX COMPILER FLAG...`.

Cython writes the same C for every platform, so only the C compiler differs from setup.py's build.
"""

import os
import runpy
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension


def install(site_packages: Path, suffix: str, compiler: str, flags: list[str]) -> None:
    package = site_packages / "onegin"
    shutil.rmtree(package, ignore_errors=True)
    shutil.copytree("src/onegin", package, ignore=shutil.ignore_patterns("*.so", "*.c", "*.pyc"))

    def compile_kernel(kernel: Extension) -> None:
        module = site_packages.joinpath(*kernel.name.split(".")).with_suffix(suffix)
        options = ["-shared", "-fwrapv", "-DNDEBUG", *kernel.extra_compile_args, *flags]
        subprocess.run([compiler, *kernel.sources, *options, "-o", module], check=True)

    kernels = runpy.run_path("setup.py")["kernels"]()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_kernel, kernels))


if __name__ == "__main__":
    folder, suffix, compiler, *flags = sys.argv[1:]
    install(Path(folder), suffix, compiler, flags)
