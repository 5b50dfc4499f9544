"""Sampling, against markovify and the plain table, and the next word, against a loop in KenLM."""

import heapq
import itertools
import random
from collections.abc import Callable
from functools import partial

import onegin
from benchmarks.agreement import close, same
from benchmarks.corpus import read_lines
from benchmarks.measure import Run, call, in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace

SENTENCES = 50_000
SENTENCES_OF_OTHER_KINDS = 5_000
IMITATIONS = 1_000
NOVEL_SHARE = 0.01  # of the corpus: about as many tokens as a novel has
CONTEXTS = 100
TOP = 10


def generate(space: Workspace) -> list[Row]:
    from markovify.chain import BEGIN, END, Chain

    text = space.sample(space.train, 0.1)
    model = onegin.train(text, 3, smoothing="mle")
    chain = Chain([line.split() for line in read_lines(text)], state_size=2).compile()

    # Every run has a new seed, so that no side gains from having drawn the same text before.
    seeds = itertools.count()

    def ours() -> list[str]:
        return model.generate_many(SENTENCES, seed=next(seeds), max_tokens=100_000)

    def theirs() -> list[str]:
        random.seed(next(seeds))
        return [" ".join(chain.walk()) for _ in range(SENTENCES)]

    # The sides draw different sentences, so ours are held to what markovify's chain can make.
    # That also builds our tables for the common contexts, as `compile` did for all of theirs.
    sentences = [sentence.split() for sentence in ours()]
    made = {
        trigram
        for words in ([BEGIN, BEGIN, *sentence, END] for sentence in sentences)
        for trigram in zip(words, words[1:], words[2:], strict=False)
    }
    possible = {(*state, word) for state, (words, _) in chain.model.items() for word in words}
    same("trigrams that the text lacks", len(made - possible), 0)
    our_run, their_run = in_turn(space.runs, lambda: _per_token(ours), lambda: _per_token(theirs))
    return [
        Row(
            "Generating from trigrams of a tenth of the corpus",
            "ns a token",
            our_run.seconds * 1e9,
            "markovify, compiled",
            their_run.seconds * 1e9,
        )
    ]


def imitate(space: Workspace) -> list[Row]:
    import markovify

    lines = list(read_lines(space.sample(space.train, NOVEL_SHARE)))
    index = onegin.index(lines)
    peer = markovify.Text(None, parsed_sentences=[line.split() for line in lines]).compile()
    seeds = itertools.count()

    def ours() -> list[str]:
        return index.imitate(IMITATIONS, seed=next(seeds))

    def theirs() -> list[str]:
        random.seed(next(seeds))
        return [text for _ in range(IMITATIONS) if (text := peer.make_sentence())]

    same("different sentences", len(set(ours())), IMITATIONS)
    # By the token, so that neither side gains from shorter sentences.
    our_run, their_run = in_turn(space.runs, lambda: _per_token(ours), lambda: _per_token(theirs))
    return [
        Row(
            "Imitating a text as long as a novel",
            "µs a token",
            our_run.seconds * 1e6,
            "markovify's compiled `make_sentence`",
            their_run.seconds * 1e6,
        )
    ]


def other_kinds(space: Workspace) -> list[Row]:
    plain = onegin.load(space.model)
    others = {
        "a compact file": onegin.load(space.compact_model),
        "a model with caches": onegin.adapt(plain),
        "an index": onegin.index(space.train),
    }
    seeds = itertools.count()

    def drawn(model: onegin.LanguageModel) -> Run:
        return _per_token(lambda: model.generate_many(SENTENCES_OF_OTHER_KINDS, seed=next(seeds)))

    sides = [partial(drawn, model) for model in (plain, *others.values())]
    for side in sides:  # This builds the alias tables of the common contexts.
        side()
    table, *runs = in_turn(space.runs, *sides)
    return [
        Row(
            f"Generating from {name}",
            "µs a token",
            run.seconds * 1e6,
            "Onegin's default file",
            table.seconds * 1e6,
            rival=False,
        )
        for name, run in zip(others, runs, strict=True)
    ]


def _per_token(side: Callable[[], list[str]]) -> Run:
    texts: list[str] = []
    seconds = call(lambda: texts.extend(side())).seconds
    return Run(seconds / sum(len(text.split()) for text in texts))


def predict(space: Workspace) -> list[Row]:
    import kenlm

    model, peer = onegin.load(space.model), kenlm.Model(str(space.kenlm_model))
    vocabulary = [token for token in model.vocab if token != onegin.BOS]
    pick = random.Random(0)
    sentences = [words for line in read_lines(space.test) if len(words := line.split()) > 4]
    contexts = [
        words[: pick.randrange(4, len(words))][-4:] for words in pick.choices(sentences, k=CONTEXTS)
    ]

    def their_best(context: list[str]) -> list[float]:
        state, after = kenlm.State(), kenlm.State()
        peer.NullContextWrite(state)
        for token in context:
            peer.BaseScore(state, token, after)
            state, after = after, state
        score = peer.BaseScore
        return heapq.nlargest(TOP, [score(state, token, after) for token in vocabulary])

    expected: list[list[float]] = []
    predicted = [model.predict(context, top=TOP) for context in contexts]
    # The peer takes half a minute, so its timed answers are the ones checked. It goes first, so
    # that the pass above leaves nothing in the processor's caches for Onegin.
    theirs, ours = in_turn(
        space.runs,
        lambda: call(lambda: expected.extend(map(their_best, contexts))),
        lambda: call(lambda: [model.predict(context, top=TOP) for context in contexts]),
    )
    for context, predictions, scores in zip(contexts, predicted, expected[:CONTEXTS], strict=True):
        same("number of predictions", len(predictions), TOP)
        for prediction, score in zip(predictions, scores, strict=True):
            close(f"a probability after {context}", prediction.prob, 10**score, digits=3)
    each = 1e6 / CONTEXTS
    return [
        Row(
            f"Predicting the {TOP} likeliest next words",
            "µs",
            ours.seconds * each,
            "KenLM's `BaseScore` for every word",
            theirs.seconds * each,
        )
    ]
