"""The index, against tokengrams, a suffix array in Rust."""

import importlib.machinery
import importlib.util
import random
from typing import Any

import numpy as np

import onegin
from benchmarks import commands as run
from benchmarks.agreement import same
from benchmarks.corpus import count_tokens, read_lines
from benchmarks.measure import BenchmarkError, call, in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace
from onegin.kinds.index.suffix_sorting import sort
from onegin.text.numbering import Encoder, joined
from onegin.text.read.corpus import as_files
from onegin.text.vocabulary_limits import VocabularyLimits

PHRASES = 50_000
LENGTHS = (1, 2, 3, 5, 8, 13)


def suffix_array(space: Workspace) -> list[Row]:
    path, tokens = space.scratch / "shared.index", count_tokens(space.train)
    whole, scoring = in_turn(
        space.runs,
        lambda: run.onegin("index", space.train, "-o", path, writes=path),
        lambda: run.evaluate(path, space.test, "--threads", 1),
    )
    ours = onegin.load(path)
    assert isinstance(ours, onegin.Index)

    corpus = as_files(space.train)
    encoder = Encoder(ours.tokenizer, keep_empty=False)
    pieces = list(encoder.pieces(corpus.blocks(), 1))
    ids, vocab, counts = joined(encoder, pieces, corpus, VocabularyLimits(), 1)
    token_file, built = space.scratch / "tokens.bin", dict[str, Any]()
    ids.astype(np.uint16 if len(vocab) <= 2**16 else np.uint32).tofile(token_file)
    build = _tokengrams().InMemoryIndex.from_token_file
    our_build, their_build = in_turn(
        space.runs,
        lambda: call(lambda: sort(ids, counts)),
        lambda: call(lambda: built.update(index=build(str(token_file), vocab=len(vocab)))),
    )
    sorting = our_build.seconds, "tokengrams", their_build.seconds
    rows = [
        Row("Text to an index file", "s", whole.seconds),
        Row("Peak memory in indexing", "bytes a token", whole.peak_bytes / tokens),
        Row("Size of the index file", "bytes a token", path.stat().st_size / tokens),
        Row(f"Sorting the suffixes of {tokens / 1e6:.2g}M tokens", "s", *sorting),
    ]
    for name, text in (("indexed", space.train), ("new", space.test)):
        rows.append(_counting(space, name, ours, built["index"], read_lines(text)))
    job = f"Perplexity of {count_tokens(space.test) / 1e6:.2g}M tokens, one thread"
    return [*rows, Row(job, "s", scoring.seconds)]


def _counting(
    space: Workspace, name: str, ours: onegin.Index, theirs: Any, lines: list[str]
) -> Row:
    """Onegin is given text, which it must split and look up. The peer is given ready ids."""
    chance, phrases = random.Random(0), list[list[str]]()
    while len(phrases) < PHRASES:
        words, length = chance.choice(lines).split(), chance.choice(LENGTHS)
        start = chance.randrange(max(len(words) - length + 1, 1))
        phrase = words[start : start + length]
        if phrase and all(word in ours.vocab for word in phrase):
            phrases.append(phrase)
    texts = [" ".join(phrase) for phrase in phrases]
    queries = [[ours.vocab.index(word) for word in phrase] for phrase in phrases]
    for text, query in zip(texts, queries, strict=True):
        same(f"the count of {text!r}", ours.count(text), theirs.count(query))
    our_run, their_run = in_turn(
        space.runs,
        lambda: call(lambda: list(map(ours.count, texts))),
        lambda: call(lambda: list(map(theirs.count, queries))),
    )
    our_cost, their_cost = (side.seconds / PHRASES * 1e6 for side in (our_run, their_run))
    job = f"Counting a phrase of 1 to {LENGTHS[-1]} tokens from {name} text"
    return Row(job, "µs", our_cost, "tokengrams", their_cost)


def _tokengrams() -> Any:
    """The compiled module alone. Its package imports transformers and datasets."""
    package = importlib.util.find_spec("tokengrams")
    folders = package and package.submodule_search_locations
    spec = folders and importlib.machinery.PathFinder.find_spec("tokengrams", folders)
    if not spec or not spec.loader:
        raise BenchmarkError("tokengrams is not installed. `make bench` installs it.")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
