"""Training under a memory budget, against lmplz under the same one."""

import filecmp
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import onegin
from benchmarks import commands as run
from benchmarks.agreement import same
from benchmarks.corpus import count_tokens
from benchmarks.measure import Run, in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace

MIB = 2**20
SMALL, LARGE = 400, 2048  # MiB
TIMES = 10


def budget(space: Workspace) -> list[Row]:
    model, arpa, probing = (space.scratch / f"out.{kind}" for kind in ("onegin", "arpa", "probing"))
    ours, theirs = in_turn(
        space.runs,
        lambda: run.train(space.train, model, "--memory", f"{SMALL}M"),
        lambda: run.lmplz(space.train, arpa, memory=f"{SMALL}M").then(
            run.build_binary(arpa, probing)
        ),
    )
    same("n-gram counts", run.model_counts(model), run.arpa_counts(arpa))
    same("being the file made in memory", filecmp.cmp(model, space.model, shallow=False), True)
    job, peer = f"`--memory {SMALL}M`", f"`lmplz -S {SMALL}M`, then `build_binary`"
    peaks = ours.peak_bytes / MIB, peer, theirs.peak_bytes / MIB
    return [
        Row(f"Text to a model file, {job}", "s", ours.seconds, peer, theirs.seconds),
        Row(f"Peak memory, {job}", "MiB", *peaks),
    ]


def tenfold(space: Workspace) -> list[Row]:
    """The text is sampled from a trigram model, so that it keeps bringing new n-grams."""
    text = space.kept("tenfold.txt", lambda path: _sample(space.train, path))
    folder = space.scratch / "tenfold"
    folder.mkdir()
    small_model, model = space.scratch / "out.onegin", folder / "out.onegin"
    disk = [0]
    small, large = in_turn(
        space.runs,
        lambda: run.train(space.train, small_model, "--memory", f"{SMALL}M"),
        lambda: _watching(folder, disk, lambda: run.train(text, model, "--memory", f"{LARGE}M")),
    )
    few, many = sum(run.model_counts(small_model)), sum(run.model_counts(model))
    job = f"Training on the tenfold corpus ({many / 1e6:.0f}M n-grams), `--memory {LARGE // 1024}G`"
    peer = f"Onegin on the corpus, `--memory {SMALL}M`"
    each = large.seconds / many * 1e9, peer, small.seconds / few * 1e9
    return [
        Row(job, "ns an n-gram", *each, rival=False),
        Row("Peak memory in that training", "MiB", large.peak_bytes / MIB),
        Row("Peak disk in that training, with the model", "GB", max(disk) / 1e9),
    ]


def _sample(text: Path, path: Path) -> None:
    model, left = onegin.train(text, 3), TIMES * count_tokens(text)
    with path.open("w", encoding="utf-8") as file:
        while left > 0:
            lines = model.generate_many(10_000, seed=left, max_tokens=1000)
            left -= sum(line.count(" ") + 1 for line in lines)
            file.write("\n".join(lines) + "\n")


def _watching(folder: Path, sizes: list[int], command: Callable[[], Run]) -> Run:
    """Note the folder's size twice a second while the command runs."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            with suppress(FileNotFoundError):
                files = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
                sizes.append(sum(file.stat().st_size for file in files))

    threading.Thread(target=watch, daemon=True).start()
    try:
        return command()
    finally:
        done.set()
