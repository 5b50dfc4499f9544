"""The files that jobs start from."""

import mmap
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks import commands
from benchmarks.corpus import read_lines
from onegin.storage.mapping import map_file


@dataclass
class Workspace:
    """One job's view of them. A file is in the page cache once the job has asked for it."""

    folder: Path  # Texts and KenLM's models are kept here between invocations.
    models: Path  # Onegin's models are made afresh by each invocation, and its jobs share them.
    scratch: Path  # This is the job's own.
    runs: int
    fraction: float

    def kept(self, name: str, write: Callable[[Path], object]) -> Path:
        return self._made(self.folder / f"inputs-{self.fraction:g}" / name, write)

    def shared(self, name: str, write: Callable[[Path], object]) -> Path:
        return self._made(self.models / name, write)

    def _made(self, path: Path, write: Callable[[Path], object]) -> Path:
        if not path.exists():
            partial = self.scratch / f"partial-{path.name}"
            write(partial)
            path.parent.mkdir(exist_ok=True)
            partial.replace(path)
        return _in_page_cache(path)

    def text(self, name: str, content: Callable[[], str]) -> Path:
        return self.kept(name, lambda path: path.write_text(content(), encoding="utf-8"))

    def sample(self, text: Path, share: float) -> Path:
        """Lines spread evenly through the text, because its start is all one dictionary."""
        if share == 1:
            return _in_page_cache(text)
        return self.text(
            f"{text.stem}-{share:.3g}.txt",
            lambda: "".join(
                f"{line}\n"
                for number, line in enumerate(read_lines(text))
                if int((number + 1) * share) > int(number * share)
            ),
        )

    @cached_property
    def train(self) -> Path:
        return self.sample(self.folder / "corpus/train.txt", self.fraction)

    @cached_property
    def test(self) -> Path:
        return self.sample(self.folder / "corpus/test.txt", self.fraction)

    @cached_property
    def kenlm_arpa(self) -> Path:
        return self.kept("kenlm.arpa", lambda path: commands.lmplz(self.train, path))

    @cached_property
    def kenlm_model(self) -> Path:
        return self.kept("kenlm.probing", lambda path: commands.build_binary(self.kenlm_arpa, path))

    @cached_property
    def model(self) -> Path:
        return self.shared("default.onegin", lambda path: commands.train(self.train, path))

    @cached_property
    def hashed_model(self) -> Path:
        def convert(path: Path) -> None:
            commands.onegin("convert", self.model, path, "--format", "hashed")

        return self.shared("hashed.onegin", convert)

    @cached_property
    def compact_model(self) -> Path:
        def convert(path: Path) -> None:
            commands.onegin("convert", self.model, path, "--bits", 8)

        return self.shared("compact.onegin", convert)


def _in_page_cache(path: Path) -> Path:
    """An earlier job may have pushed the file out, and no side should wait for the disk.

    Both sides' models are read back into huge pages, where each scores about a tenth faster.
    """
    mapped = map_file(str(path))
    mapped.prefer_huge_pages()
    mapped.content[:: mmap.PAGESIZE].sum()
    return path
