"""Checks that a model file made on one platform gives the same scores on the others.

same_scores.py make FOLDER PLATFORM       writes a file of each kind, and its scores here
same_scores.py compare FOLDER PLATFORM    scores the other platforms' files, which must agree
"""

import random
import sys
import warnings
from pathlib import Path

import numpy as np

import onegin

# Each platform's C library rounds the last bit of a logarithm in its own way.
TOLERANCE = 1e-9
LETTERS = "etaoinsérßжя語"


def sentences(count: int, seed: int) -> list[str]:
    """The same text on every platform. Long words are rare, so new text has unknown ones."""
    chance = random.Random(seed)

    def word() -> str:
        return "".join(chance.choices(LETTERS, k=chance.choice([1, 1, 1, 1, 2, 2, 3, 9])))

    return [" ".join(word() for _ in range(chance.randint(1, 20))) for _ in range(count)]


def write_models(folder: Path) -> None:
    text = sentences(3000, seed=1)
    model = onegin.train(text, order=4, tokenizer="words")
    model.save(folder / "table.model")
    model.save(folder / "compact.model", bits=8)
    model.save(folder / "hashed.model", format="hashed")
    onegin.adapt(model).save(folder / "adaptive.model")
    onegin.index(text).save(folder / "index.model")
    onegin.ensemble(text, order=3, classes=[8]).save(folder / "ensemble.model")
    onegin.train(text, order=6, tokenizer="chars").save(folder / "characters.model")
    onegin.train(text, smoothing="stupid-backoff", min_count=2).save(folder / "stupid.model")
    onegin.count(text).save(folder / "native.counts")
    plain = onegin.train(text, order=4)
    for file_format in ("arpa", "kenlm", "kenlm-trie"):
        plain.save(folder / f"{file_format}.model", format=file_format)


def stored_files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.model"), *folder.glob("*.counts")])


def scores(path: Path) -> np.ndarray:
    is_counts = path.suffix == ".counts"
    model = onegin.train(onegin.load_counts(path)) if is_counts else onegin.load(path)
    return model.score_many(sentences(100, seed=1) + sentences(400, seed=2))


def make(folder: Path, platform: str) -> None:
    own = folder / platform
    own.mkdir(parents=True)
    write_models(own)
    for path in stored_files(own):
        np.save(path.with_suffix(".npy"), scores(path))


def compare(folder: Path, platform: str) -> None:
    for other in sorted(set(folder.iterdir()) - {folder / platform}):
        files = stored_files(other)
        greatest = 0.0
        for path in files:
            here, there = scores(path), np.load(path.with_suffix(".npy"))
            np.testing.assert_allclose(here, there, rtol=0, atol=TOLERANCE, err_msg=str(path))
            greatest = max(greatest, float(np.abs(here - there).max()))
        unlike = [
            path.stem
            for path in files
            if path.read_bytes() != (folder / platform / path.name).read_bytes()
        ]
        print(
            f"{len(files)} files from {other.name}, on {platform}: scores differ by at most "
            f"{greatest:.1e}. Made here with other bytes: {', '.join(unlike) or 'none'}."
        )


if __name__ == "__main__":
    # Random text is too even to give discounts, and `train` says so.
    warnings.filterwarnings("ignore", "the counts cannot give discounts")
    step, folder, platform = sys.argv[1:]
    {"make": make, "compare": compare}[step](Path(folder), platform)
