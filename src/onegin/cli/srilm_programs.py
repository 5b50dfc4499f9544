"""`onegin srilm`: ngram-count, ngram, compute-best-mix, and their launchers."""

from typing import Any

import click
import numpy as np

from onegin.cli import srilm_flags
from onegin.cli.report import note
from onegin.edit.mixture_weights import em_rounds
from onegin.errors import OptionError, real_number
from onegin.kenlm.launchers import write_launchers
from onegin.srilm.best_mix import in_brackets, mixed_perplexity, read_probs
from onegin.srilm.ngram import Arpa, mix_weights, mixed, pruned, read_model, write_model
from onegin.srilm.ngram_count import count_text, estimate
from onegin.srilm.ppl_report import Scorer, print_perplexity
from onegin.srilm.words import Unknown, read_vocab, write_vocab
from onegin.system.output import STANDARD_OUTPUT, check_output, replacing
from onegin.system.threads import thread_count

PROGRAMS = ("ngram-count", "ngram", "compute-best-mix")


@click.group(invoke_without_command=True)
@click.pass_context
def srilm(context: click.Context) -> None:
    """Stand-ins for SRILM's programs, with its flags, defaults and reports."""
    if context.invoked_subcommand is None:
        print(context.get_help())


@srilm.command("ngram-count", context_settings=srilm_flags.SETTINGS)
@click.option("-text", metavar="FILE", help="The text, one sentence a line.")
@click.option("-lm", metavar="FILE", help="Write the model, as ARPA.")
@srilm_flags.shared
@srilm_flags.smoothing
@click.option("-kn-modify-counts-at-end", is_flag=True, help="Take discounts from the raw counts.")
# The first two apply only to files of counts.
@click.option("-limit-vocab", "-sort", is_flag=True, hidden=True, expose_value=False)
@click.option("-debug", type=int, hidden=True, expose_value=False)
def ngram_count(*, text: str | None, lm: str | None, order: int, **flags: Any) -> None:
    """Estimate an ARPA model from text.

    The default is Katz backoff. A smoothing flag may name one order, as -kndiscount2 and -gt3min
    do. -limit-vocab, -sort and -debug are accepted.
    """
    if text is None or not (lm or flags["write_vocab"]):
        raise OptionError("ngram-count needs -text FILE, and -lm FILE or -write-vocab FILE.")
    unknown, threads = Unknown(flags["unk"], flags["map_unk"]), thread_count(None)
    orders = [srilm_flags.order_settings(flags, k) for k in range(1, order + 1)]
    _check([lm, flags["write_vocab"]], [text, flags["vocab"]], flags["prune"])
    vocab = None if flags["vocab"] is None else read_vocab(flags["vocab"])
    counts = count_text(text, order, vocab, unknown, threads)
    if flags["write_vocab"]:
        write_vocab(flags["write_vocab"], counts.vocab, unknown, ())
    if lm:
        from_raw = flags["kn_modify_counts_at_end"]
        table = estimate(counts, orders, unknown, discounts_from_raw=from_raw, threads=threads)
        model = Arpa(table, unknown.spelling)
        write_model(pruned(model, flags["prune"], low_probs=False, threads=threads), lm, threads)


@srilm.command(context_settings=srilm_flags.SETTINGS)
@click.option("-lm", metavar="FILE", help="The model.")
@srilm_flags.shared
@click.option("-limit-vocab", is_flag=True, help="Drop the n-grams with words outside -vocab.")
@click.option("-mix-lm", metavar="FILE", help="A model to mix in.")
@click.option(
    "-lambda", "share", type=float, default=0.5, show_default=True, help="The weight of -lm."
)
@srilm_flags.further_models
@click.option("-prune-lowprobs", is_flag=True, help="Drop the n-grams that backing off beats.")
@click.option("-write-lm", metavar="FILE", help="Write the result, as ARPA.")
@click.option("-ppl", metavar="FILE", help="Report the perplexity of this text.")
@click.option(
    "-debug",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="With -ppl, 1 reports each sentence too, and 2 each word.",
)
def ngram(*, lm: str | None, ppl: str | None, debug: int, **flags: Any) -> None:
    """Mix, prune and write models, and measure perplexity."""
    if lm is None:
        raise OptionError("ngram needs a model. Name it with -lm FILE.")
    if ppl and debug > 2:
        raise OptionError(f"ngram -ppl -debug {debug} is not supported. Use 0, 1 or 2.")
    if flags["limit_vocab"] and flags["vocab"] is None:
        raise OptionError("-limit-vocab would leave no words. Name them with -vocab FILE.")
    unknown, threads = Unknown(flags["unk"], flags["map_unk"]), thread_count(None)
    paths, weights = _mixture(lm, flags)
    _check([flags["write_lm"]], [ppl, flags["vocab"]], flags["prune"])
    _check([flags["write_vocab"]], [ppl, *paths], None)
    vocab = [] if flags["vocab"] is None else read_vocab(flags["vocab"])
    words = [*vocab, unknown.encoded] if flags["limit_vocab"] else None
    parts = [read_model(path, flags["order"], words) for path in paths]
    model = mixed(parts, weights, threads) if len(parts) > 1 else parts[0]
    model = pruned(model, flags["prune"], low_probs=flags["prune_lowprobs"], threads=threads)
    if flags["write_lm"]:
        write_model(model, flags["write_lm"], threads)
    if flags["write_vocab"]:
        write_vocab(flags["write_vocab"], model.table.vocab, unknown, vocab)
    if ppl:
        with replacing(STANDARD_OUTPUT) as stream:
            print_perplexity(Scorer(model, unknown, vocab), ppl, debug, stream)


def _mixture(lm: str, flags: srilm_flags.Flags) -> tuple[list[str], list[float]]:
    """The models' paths, and their weights."""
    further = srilm_flags.further_weights(flags)
    if flags["mix_lm"] is None:
        if further:
            raise OptionError("-mix-lmN is for a third model. Name the second with -mix-lm FILE.")
        return [lm], [1]
    main = srilm_flags.weight("-lambda", flags["share"])
    paths = [lm, flags["mix_lm"], *(path for path, _ in further)]
    return paths, mix_weights(main, [share for _, share in further])


def _check(outputs: list[str | None], inputs: list[str | None], threshold: float | None) -> None:
    """Refuse what would otherwise fail only after the long work."""
    for output in filter(None, outputs):
        check_output(output, list(filter(None, inputs)))
    if threshold is not None:
        real_number("-prune", threshold, "of at least 0", lambda value: value >= 0)


@srilm.command("compute-best-mix")
@click.argument("names", nargs=-1, metavar='[lambda="L1 L2 ..."] [precision=P] FILE...')
def compute_best_mix(names: tuple[str, ...]) -> None:
    """Find the best weights for mixing models.

    Each FILE is what `ngram -ppl TEXT -debug 2` printed for one model. The search starts from
    lambda, or from equal weights, and stops when none moves by the precision, 0.001.
    """
    settings = dict(name.split("=", 1) for name in names if _is_setting(name))
    paths = [name for name in names if not _is_setting(name)]
    if not paths:
        raise click.UsageError("expected a FILE for each model")
    [precision] = _numbers("precision", settings.pop("precision", "0.001"), 1)
    weights = np.array(_numbers("lambda", settings.pop("lambda", "1 " * len(paths)), len(paths)))
    if settings:
        raise OptionError(f"compute-best-mix {min(settings)}= is not supported. Leave it out.")
    probs = read_probs(paths)
    weights /= weights.sum()
    for number, better in enumerate(em_rounds(probs, weights, precision), 1):
        ppl = mixed_perplexity(probs, weights)
        note(f"iteration {number}, lambda = {in_brackets(weights)}, ppl = {ppl:g}")
        weights = better
    print(f"{probs.shape[1]} non-oov words, best lambda {in_brackets(weights)}")


def _is_setting(name: str) -> bool:
    return "=" in name and name.partition("=")[0].isidentifier()


def _numbers(name: str, text: str, count: int) -> list[float]:
    try:
        numbers = [float(field) for field in text.split()]
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(0 < number <= 1 for number in numbers):
        wanted = "a number" if count == 1 else f"{count} numbers"
        raise OptionError(f"{name}= takes {wanted} above 0 and up to 1, not {text!r}.")
    return numbers


@srilm.command()
@click.argument("folder")
def launchers(folder: str) -> None:
    """Put programs with SRILM's names in FOLDER.

    They run Onegin. Put FOLDER on PATH, where a recipe looks for ngram-count.
    """
    commands = {name: f"srilm {name}" for name in PROGRAMS}
    for path in write_launchers(folder, commands):
        print(path)
