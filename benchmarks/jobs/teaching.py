"""Against nltk.lm, which courses use, on a slice that it can finish."""

from typing import Any

import onegin
from benchmarks.agreement import close
from benchmarks.corpus import read_lines
from benchmarks.measure import call, in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace

ORDER = 3
SCORED_SENTENCES = 20


def nltk(space: Workspace) -> list[Row]:
    from nltk.lm import MLE, KneserNeyInterpolated
    from nltk.lm.preprocessing import pad_both_ends, padded_everygram_pipeline
    from nltk.util import ngrams

    lines = read_lines(space.sample(space.train, 0.01))
    test = read_lines(space.test)
    held_out = test[:: len(test) // SCORED_SENTENCES][:SCORED_SENTENCES]

    def our_model() -> onegin.Model:
        return onegin.train(lines, ORDER, smoothing="kneser-ney")

    def their_model() -> Any:
        peer = KneserNeyInterpolated(ORDER)
        peer.fit(*padded_everygram_pipeline(ORDER, [line.split() for line in lines]))
        return peer

    def their_score(line: str) -> float:
        # NLTK pads with two end markers. Only the first is scored, as in Onegin.
        padded = list(pad_both_ends(line.split(), ORDER))[:-1]
        return float(sum(peer.logscore(gram[-1], gram[:-1]) for gram in ngrams(padded, ORDER)))

    model, peer = our_model(), their_model()
    # NLTK's Kneser-Ney has a fixed discount and other padding, so the sides are compared on the
    # relative frequencies beneath it.
    plain, their_plain = onegin.train(lines, ORDER, smoothing="mle"), MLE(ORDER)
    their_plain.vocab, their_plain.counts = peer.vocab, peer.counts
    for line in lines[::50]:
        for *context, word in ngrams(line.split(), ORDER):
            close(
                f"P({word} | {context})",
                plain.prob(word, context),
                their_plain.score(word, context),
                4,
            )
    our_fit, their_fit, ours, theirs = in_turn(
        space.runs,
        lambda: call(our_model),
        lambda: call(their_model),
        lambda: call(lambda: [model.score(line) for line in held_out]),
        lambda: call(lambda: [their_score(line) for line in held_out]),
    )
    job = f"Training Kneser-Ney trigrams on {sum(len(line.split()) for line in lines):,} tokens"
    each = 1e6 / len(held_out)
    return [
        Row(job, "s", our_fit.seconds, "`nltk.lm`", their_fit.seconds),
        Row(
            "Scoring with those trigrams",
            "µs a line",
            ours.seconds * each,
            "`nltk.lm`",
            theirs.seconds * each,
        ),
    ]
