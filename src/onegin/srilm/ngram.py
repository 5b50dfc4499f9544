"""ngram: mixing, pruning and writing models, and reporting their perplexity."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from onegin.errors import OptionError
from onegin.srilm.arpa_models import check_outputs, mixed, pruned, read_model, write_model
from onegin.srilm.ppl_report import Scorer, print_perplexity
from onegin.srilm.words import Unknown, read_vocab, write_vocab
from onegin.system.output import STANDARD_OUTPUT, replacing
from onegin.system.threads import thread_count

_ROUNDING = 1e-4  # Printed weights may sum to a little over 1.


class Part(NamedTuple):
    """A model's file, and its weight in the mix."""

    path: str
    weight: float


def mix_parts(main: Part, second: str, further: Sequence[Part]) -> list[Part]:
    """-lm, -mix-lm, and the further models. -mix-lm gets the weight that the others leave."""
    rest = 1 - math.fsum(part.weight for part in [main, *further])
    if rest < -_ROUNDING:
        raise OptionError(f"-lambda and -mix-lambdaN sum to {1 - rest:g}. Bring that to 1 or less.")
    return [main, Part(second, max(rest, 0)), *further]


def run_ngram(
    parts: Sequence[Part],
    *,
    order: int,
    unknown: Unknown,
    vocab: str | None,
    limit_vocab: bool,
    prune: float | None,
    prune_lowprobs: bool,
    lm_output: str | None,
    vocab_output: str | None,
    ppl: str | None,
    debug: int,
) -> None:
    """The outputs are those of -write-lm and -write-vocab. The rest are named as the flags are."""
    if ppl and debug > 2:
        raise OptionError(f"ngram -ppl -debug {debug} is not supported. Use 0, 1 or 2.")
    if limit_vocab and vocab is None:
        raise OptionError("-limit-vocab would leave no words. Name them with -vocab FILE.")
    paths, threads = [part.path for part in parts], thread_count(None)
    check_outputs([lm_output], inputs=[ppl, vocab])
    check_outputs([vocab_output], inputs=[ppl, *paths])

    words = [] if vocab is None else read_vocab(vocab)
    kept = [*words, unknown.encoded] if limit_vocab else None
    models = [read_model(path, order, kept) for path in paths]
    model = mixed(models, [part.weight for part in parts], threads)
    model = pruned(model, prune, low_probs=prune_lowprobs, threads=threads)
    if lm_output:
        write_model(model, lm_output, threads)
    if vocab_output:
        write_vocab(vocab_output, model.table.vocab, unknown, words)
    if ppl:
        with replacing(STANDARD_OUTPUT) as stream:
            print_perplexity(Scorer(model, unknown, words), ppl, debug, stream)
