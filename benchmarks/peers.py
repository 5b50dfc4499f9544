"""Builds KenLM from its source package: `python -m benchmarks.peers`.

The build is kept outside the checkout, in $ONEGIN_KENLM or else the user's cache folder, and its
`kenlm` module is made importable in the running virtual environment.
"""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

VERSION = "0.3.0"
PROGRAMS = ["lmplz", "build_binary", "query"]
DEBIAN_PACKAGES = [
    *("cmake", "g++", "make", "zlib1g-dev", "libbz2-dev", "liblzma-dev"),
    *(f"libboost-{part}-dev" for part in ("program-options", "system", "thread", "test")),
]


def kenlm_folder() -> Path:
    """Holds the programs in bin/ and the module in python/."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("ONEGIN_KENLM") or cache / "onegin" / f"kenlm-{VERSION}").absolute()


def install_kenlm() -> None:
    if sys.prefix == sys.base_prefix:
        sys.exit("error: this adds a module to Python. Run it in a virtual environment.")
    folder = kenlm_folder()
    module = folder / "python" / f"kenlm{sysconfig.get_config_var('EXT_SUFFIX')}"
    if not all(path.exists() for path in [module, *(folder / "bin" / name for name in PROGRAMS)]):
        print(f"Building KenLM {VERSION} in {folder}", file=sys.stderr)
        _run(Path(__file__).parents[1] / ".ci" / "install-packages", *DEBIAN_PACKAGES)
        with tempfile.TemporaryDirectory() as scratch:
            _build(Path(scratch), folder / "bin", module)
    Path(sysconfig.get_path("purelib"), "kenlm-peer.pth").write_text(f"{module.parent}\n")
    site.addsitedir(str(module.parent))


def _run(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)


def _build(scratch: Path, programs: Path, module: Path) -> None:
    source, build = scratch / f"kenlm-{VERSION}", scratch / "build"
    _run(
        *(sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", "kenlm"),
        *("--dest", scratch, f"kenlm=={VERSION}"),
    )
    _run("tar", "xf", f"{source}.tar.gz", "-C", scratch)
    # One compilation serves the programs and the module. The last flag keeps the inlining that
    # -fPIC would otherwise cost the peer.
    flags = ["-w", "-fPIC", "-fno-semantic-interposition"]
    _run(
        *("cmake", "-S", source, "-B", build),
        *("-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_CXX_FLAGS={' '.join(flags)}"),
    )
    _run("cmake", "--build", build, "-j", os.cpu_count() or 1, "--target", *PROGRAMS)
    _run(
        *("c++", "-shared", "-O3", "-DNDEBUG", "-DKENLM_MAX_ORDER=6", *flags),
        *("-I", source, "-I", sysconfig.get_path("include")),
        *(source / "python" / name for name in ("kenlm.cpp", "score_sentence.cc")),
        *(build / "lib" / name for name in ("libkenlm.a", "libkenlm_util.a")),
        *("-lz", "-lbz2", "-llzma", "-o", scratch / module.name),
        *(["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else []),
    )
    shutil.copytree(build / "bin", programs, dirs_exist_ok=True)
    module.parent.mkdir(exist_ok=True)
    shutil.copy(scratch / module.name, module)


if __name__ == "__main__":
    install_kenlm()
