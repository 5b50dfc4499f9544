"""Small, whole model files for mutations to start from."""

import subprocess
import warnings
from pathlib import Path

import onegin

TEXT = ["a b c a b", "b c é", "c a <unk> a b c", "a antidisestablishment b", "a b"]
KENLM_LAYOUTS = {
    "probing": ["probing"],
    "no-words": ["-v", "trie"],
    "trie": ["trie"],
    "quantised": ["-q", "3", "-b", "2", "trie"],
    "compressed": ["-a", "8", "trie"],
    "both": ["-a", "8", "-q", "3", "-b", "2", "trie"],
}
# Prose, exponents, zeros, an absent context and an absent suffix.
UNTIDY_ARPA = rb"""A comment
\data\
ngram 1= 4
ngram 2= 1
ngram 3= 2

\1-grams:
-inf <s> -5e-1
-.5 a
-1 b 0.25
-2 <UNK>
\2-grams:
-0.1 a b -Infinity
\3-grams:
-0.3 b a a -1
-0.2 <s> a b
\end\
"""


def write_seeds(folder: Path) -> None:
    (folder / "untidy.arpa").write_bytes(UNTIDY_ARPA)
    with warnings.catch_warnings(action="ignore"):
        for name in ("m.arpa", "m.onegin", "m.kenlm"):
            onegin.train(TEXT, 4).save(folder / name, format=name[2:])
        onegin.train(TEXT, 1, tokenizer="chars").save(folder / "chars.onegin")
        onegin.train(TEXT, 2, tokenizer="words", smoothing="mle").save(folder / "mle.onegin")
        onegin.train(TEXT, 4).save(folder / "compact.onegin", bits=4)
        onegin.load(folder / "untidy.arpa").save(folder / "unranked.onegin", bits=8)


def write_kenlm_seeds(folder: Path, build_binary: Path) -> None:
    """Every layout of m.arpa that KenLM makes."""
    for name, options in KENLM_LAYOUTS.items():
        files = folder / "m.arpa", folder / f"{name}.kenlm"
        subprocess.run(
            [build_binary, "-S", "10M", *options, *files], check=True, capture_output=True
        )
