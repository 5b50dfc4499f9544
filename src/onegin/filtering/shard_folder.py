"""A folder with an output for each input, and receipts from which a stopped job can go on.

A file is written aside, then its receipt, and only then is the file moved into place. So wherever
a job stops, each file that it made has a receipt with its digest, and any other is a stranger's.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from onegin.errors import FileError, OptionError, file_errors
from onegin.filtering.fingerprints import file_state, fingerprint
from onegin.filtering.stages import Tally
from onegin.storage.model_files import DOCUMENTS
from onegin.system.cluster import Client, require_shared, run_on
from onegin.system.output import STANDARD_OUTPUT, check_output, replacing
from onegin.system.progress import stage
from onegin.system.renaming import move_into_place
from onegin.system.scratch import temporary_folder
from onegin.text.read.corpus import AnyCorpus, FileCorpus
from onegin.text.read.formats import open_records
from onegin.text.read.input_file import ReadOptions
from onegin.text.read.records import RecordFormat
from onegin.text.read.sniff import is_json_lines_name

RECEIPTS = ".onegin"  # Hidden, so that the folder can be read as a corpus.
Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Product:
    """A file that a job makes, and the receipt that says from what."""

    path: Path
    receipt: Path

    def make(self, key: str, write: Callable[[str], Tally]) -> Tally:
        """Have `write` fill a path, unless the file was already made under this fingerprint."""
        # Made even for a finished file, since that clears away what a killed job left here.
        with temporary_folder(self.receipt.parent) as folder:
            receipt, present = self._vouched()
            if present and (receipt["key"], receipt["digest"]) == (key, present):
                tally = Tally()  # Adding makes Counters of the dictionaries that JSON gives.
                tally.add(Tally(**receipt["tally"]))
                return tally
            written = folder / self.path.name
            tally = write(str(written))
            receipt = {"key": key, "digest": _digest(written), "replaces": present}
            with replacing(self.receipt) as file:
                file.write(json.dumps(receipt | {"tally": vars(tally)}).encode())
            move_into_place(written, self.path)
        return tally

    def check(self) -> None:
        """Refuse to replace a file that no job made, or that has been edited since."""
        check_output(self.path)
        self._vouched()

    def _vouched(self) -> tuple[dict[str, Any], str | None]:
        """The receipt, and the digest of the file if there is one."""
        if not self.path.exists():
            return {}, None
        present = _digest(self.path) if self.path.is_file() else None
        try:
            receipt = json.loads(self.receipt.read_bytes())
            if present and present in (receipt["digest"], receipt["replaces"]):
                return receipt, present
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            pass  # A receipt that is missing or damaged vouches for nothing.
        raise OptionError(
            f"{self.path}: this file exists, and is not as an earlier run left it, so it is kept. "
            "Write to another folder, or remove this file first."
        )


@dataclass(frozen=True)
class Shard:
    path: str  # of the input; absolute, for workers
    source: str  # the input as the user named it
    output: Product
    key: str  # the fingerprint of the input and of the job

    def opened(self, options: ReadOptions) -> AbstractContextManager[RecordFormat]:
        options = replace(options, wants_json_lines=is_json_lines_name(self.source))
        return open_records(self.path, options, source=self.source)


def check_single_output(name: str, inputs: Iterable[str]) -> None:
    """Check an output that is one file, whose name may be a folder's without the final slash."""
    with file_errors(name, "write"):
        if name != STANDARD_OUTPUT and Path(name).is_dir():
            raise FileError(
                f"{name}: this is a folder. Write {name}/ to put a file there for each input, "
                "or give the name of one file."
            )
    check_output(name, inputs, only=DOCUMENTS)


def plan_shards(
    corpus: AnyCorpus, folder: str, key: str, also_read: Iterable[str], client: Client | None
) -> list[Shard]:
    """Make the folders, and refuse before any long work if an output may not be written."""
    if not isinstance(corpus, FileCorpus) or corpus.size is None:
        raise OptionError(
            f"{folder}: a folder takes a file for each input, so the inputs must be files. "
            "Name them, or give the name of one file to write."
        )
    root = Path(folder).absolute()
    names = _names(corpus, root)
    inputs = {os.path.realpath(path) for path in (*corpus.files, *also_read)}
    for name in names:
        if os.path.realpath(root / name) in inputs:
            raise OptionError(
                f"{Path(folder, name)} is both an input and an output. Write to another folder."
            )
    shards = []
    for source, name in zip(corpus.files, names, strict=True):
        output = Product(root / name, root / RECEIPTS / name / "output.json")
        with file_errors(folder, "write"):
            output.path.parent.mkdir(parents=True, exist_ok=True)
            output.receipt.parent.mkdir(parents=True, exist_ok=True)
        path = str(Path(source).absolute())
        shards.append(Shard(path, source, output, fingerprint(key, file_state(source))))
    if client is not None:
        require_shared(client, root)
    run_each(client, Product.check, [shard.output for shard in shards], "Checking")
    return shards


def run_each(
    client: Client | None, work: Callable[[Task], Result], tasks: Sequence[Task], title: str
) -> list[Result]:
    """On the cluster if there is one, or else here, in turn."""
    if client is not None:
        return run_on(client, work, tasks, title)
    results = []
    with stage(title, len(tasks)) as advance:
        for task in tasks:
            results.append(work(task))
            advance(1)
    return results


def _names(corpus: FileCorpus, root: Path) -> list[str]:
    """Each file's path below the folder that holds all that the user named."""
    folders = []
    for named in corpus.named or corpus.files:
        path = Path(os.path.abspath(named))  # noqa: PTH100
        if path.is_dir() and Path(os.path.realpath(root)).is_relative_to(path.resolve()):
            raise OptionError(
                f"{root}: this is inside the input {named}, so the next run would read its own "
                "output. Write to a folder outside it."
            )
        folders.append(path if path.is_dir() else path.parent)
    if len({Path(folder.anchor) for folder in folders}) > 1:  # as only Windows allows
        raise OptionError(
            "the inputs are on several drives, so no folder holds them all. Run the job for each."
        )
    above = os.path.commonpath(folders)
    names: dict[str, None] = {}
    for file in corpus.files:
        if (name := os.path.relpath(file, above)) in names:
            raise OptionError(f"{file} is given twice, but can have only one output. Give it once.")
        names[name] = None
    return list(names)


def _digest(path: Path) -> str:
    with file_errors(path, "read"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
