"""`onegin build_binary`, `onegin query`, `onegin filter_lm` and `onegin kenlm-launchers`."""

import os
import re
import stat
import sys

import click

from onegin.cli.report import note
from onegin.errors import OptionError, real_number
from onegin.exchange.kenlm_binary.header import MAX_CODE_BITS, TrieOptions
from onegin.kenlm.build_binary import write_binary
from onegin.kenlm.byte_lines import byte_lines
from onegin.kenlm.launchers import write_launchers
from onegin.kenlm.module import Model
from onegin.kenlm.query_program import DETAILS, print_scores
from onegin.kenlm.resources import memory_bytes
from onegin.system.output import STANDARD_OUTPUT, replacing
from onegin.system.threads import thread_count

_LEVELS = {str(k): DETAILS[: k + 1] for k in range(len(DETAILS))}

encoding_option = click.option(
    "--encoding", metavar="NAME", help="Convert the text to UTF-8. [default: keep its bytes]"
)


@click.command("build_binary")
@click.argument("names", nargs=-1, metavar="[probing|trie] MODEL OUT")
@click.option(
    "-u",
    "unknown",
    type=float,
    metavar="LOG10",
    help="The log10 probability of <unk>, if MODEL has none. [default: -100]",
)
@click.option(
    "-q",
    "prob_bits",
    type=click.IntRange(1, MAX_CODE_BITS),
    metavar="BITS",
    help="Quantise a trie's weights to this many bits.",
)
@click.option(
    "-b",
    "backoff_bits",
    type=click.IntRange(2, MAX_CODE_BITS),
    metavar="BITS",
    help="The bits of a backoff weight. [default: as -q]",
)
@click.option(
    "-a",
    "array_bits",
    type=click.IntRange(0, 255),
    metavar="BITS",
    help="Compress a trie's pointers by up to this many bits. 255 gives the smallest file.",
)
@click.option("-v", "wordless", is_flag=True, help="Leave the words' spellings out of a trie.")
@click.option("-r", "rest", hidden=True)
@click.option("-s", "-i", "tolerances", is_flag=True, hidden=True, expose_value=False)
@click.option("-p", type=float, hidden=True, expose_value=False)
@click.option("-w", type=click.Choice(["mmap", "after"]), hidden=True, expose_value=False)
@click.option("-S", type=memory_bytes, hidden=True, expose_value=False)
@click.option("-m", type=int, hidden=True, expose_value=False)
@click.option("-T", "-t", hidden=True, expose_value=False)
def build_binary(
    names: tuple[str, ...],
    *,
    unknown: float | None,
    prob_bits: int | None,
    backoff_bits: int | None,
    array_bits: int | None,
    wordless: bool,
    rest: str | None,
) -> None:
    """Write a model in KenLM's binary format, as its build_binary does.

    The probing layout, which is the default, is the faster, and a trie is the smaller. KenLM's
    options for tuning (-s, -i, -p, -w, -S, -T) are accepted.
    """
    if rest is not None:
        raise OptionError("-r is not supported: Onegin writes no rest costs. Leave it out.")
    if len(names) == 1:
        raise OptionError("estimating a file's size is not supported. Name a file to write too.")
    if not names or names[:-2] not in ((), ("probing",), ("trie",)):
        raise click.UsageError("expected [probing|trie] MODEL OUT")
    *layout, source, output = names
    if unknown is not None:
        real_number("-u", unknown, "from -1e30 to 0", lambda score: -1e30 <= score <= 0)
    code_bits = _code_bits(prob_bits, backoff_bits)
    if code_bits and layout != ["trie"]:
        raise OptionError("only a trie can be quantised. Put `trie` before MODEL, or leave out -q.")
    trie = TrieOptions(code_bits, array_bits, has_strings=not wordless)
    write_binary(source, output, unknown, trie if layout == ["trie"] else None)
    note("SUCCESS")


def _code_bits(prob_bits: int | None, backoff_bits: int | None) -> tuple[int, int] | None:
    if prob_bits is None:
        if backoff_bits is not None:
            raise OptionError("-b needs -q: backoffs are quantised only with the probabilities.")
        return None
    if prob_bits == 1 and backoff_bits is None:
        raise OptionError("a backoff weight takes at least 2 bits. Add -b 2, or raise -q.")
    return prob_bits, backoff_bits or prob_bits


@click.command("filter_lm")
@click.argument("arguments", nargs=-1, metavar="single model:FILE|vocab:FILE OUT")
def filter_lm(arguments: tuple[str, ...]) -> None:
    """Write the n-grams whose words are all in a vocabulary to OUT, as ARPA.

    With model:FILE, the vocabulary is every word on standard input. With vocab:FILE, the model
    comes on standard input. No weight changes. To renormalise, use `onegin convert --vocab`.
    """
    from onegin.kenlm.filter_program import write_filtered  # The others need no edits.

    modes = arguments[:-2]
    for mode in modes:
        if not re.fullmatch(r"single|arpa|(threads|batch_size):\d+", mode):
            raise OptionError(f"{mode!r} is not supported. Only the mode `single` is, for ARPA.")
    if "single" not in modes:
        raise click.UsageError("expected single model:FILE OUT, or single vocab:FILE OUT")
    named, output = arguments[-2:]
    if named.startswith("vocab:"):
        write_filtered("-", named.removeprefix("vocab:"), output)
    else:
        write_filtered(named.removeprefix("model:"), "-", output)


@click.command()
@click.argument("model")
@click.option("-n", "bare", is_flag=True, help="Add no <s> or </s> to the lines.")
@click.option(
    "-v",
    "chosen",
    type=click.Choice([*DETAILS, *_LEVELS]),
    multiple=True,
    metavar="DETAIL",
    help="word, sentence or summary. Repeat it for several. [default: all three]",
)
@encoding_option
@click.option("-b", is_flag=True, hidden=True, expose_value=False)
@click.option(
    "-l",
    type=click.Choice(["lazy", "populate", "read", "parallel"]),
    hidden=True,
    expose_value=False,
)
def query(model: str, bare: bool, chosen: tuple[str, ...], encoding: str | None) -> None:
    """Score the lines of standard input, as KenLM's query does.

    Each word is printed with its id (0 if it is unknown), the length of the n-gram that matched,
    and its log10 probability. KenLM's -b and -l are accepted.
    """
    details: tuple[str, ...] = ()
    for choice in chosen:
        details = _LEVELS.get(choice, (*details, choice))
    # The writer of a pipe may be waiting for each answer, and more threads would read ahead.
    threads = thread_count(None) if _input_is_file() else 1
    corpus = byte_lines("-", encoding)
    with replacing(STANDARD_OUTPUT, corpus.files) as stream:
        print_scores(Model(model), corpus, not bare, details or DETAILS, stream, threads)


def _input_is_file() -> bool:
    try:
        return stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    except (AttributeError, OSError):  # It is closed, or in memory.
        return False


@click.command("kenlm-launchers")
@click.argument("folder")
def kenlm_launchers(folder: str) -> None:
    """Put programs named lmplz, build_binary, query and filter in FOLDER.

    They run Onegin. Give FOLDER to a recipe in place of KenLM's bin folder, or put it on PATH.
    """
    for path in write_launchers(folder):
        print(path)
