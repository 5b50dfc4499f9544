"""`onegin info` and `onegin convert`."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import click

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.report import as_json, note, print_fields
from onegin.kinds.loading import as_ngram_model, load
from onegin.kinds.ngram.model import Model
from onegin.kinds.ngram.saving import MAX_BITS, MIN_BITS
from onegin.query.language_model import LanguageModel, engine_of
from onegin.system.sizes import byte_size
from onegin.system.threads import thread_count
from onegin.training.counts import store_of
from onegin.training.inputs import holds_counts, load_counts


@click.command(cls=Command)
@click.argument("path", metavar="MODEL")
@click.option("--verify", is_flag=True, help="Check the whole file's checksum and structure.")
@options.json_option
def info(path: str, verify: bool, json: bool) -> None:
    """Describe MODEL: its order, its n-grams and how it was trained. Also takes counts."""
    model = load_counts(path) if holds_counts(path) else load(path)
    if verify:
        has_checksum = model.info()["format"] == "onegin"
        if isinstance(model, LanguageModel):
            engine_of(model).verified()
        else:
            store_of(model).linked(model.order, thread_count(None))
        note("The checksum matches." if has_checksum else "This format has no checksum to verify.")
    facts = model.info()
    if json:
        print(as_json(facts))
    else:
        print_fields(_described(facts | {"tokenizer": model.tokenizer}))


def _described(facts: dict[str, Any]) -> Iterator[tuple[str, object]]:
    seen, possible = facts.pop("contexts_seen", None), facts.pop("contexts_possible", None)
    size = facts.pop("file_bytes")
    for key, value in facts.items():
        if key == "ngrams":
            for k, count in enumerate(value):
                contexts = (
                    f"in {seen[k]:,} contexts of {_rounded(possible[k])} possible"
                    if seen and k
                    else ""
                )
                yield f"{k + 1}-grams", f"{count:<13,} {contexts}".rstrip()
        elif value is not None and value != []:
            yield key.replace("_", " "), _plain(value)
    if size is not None:
        yield "size", byte_size(size)


def _rounded(number: int) -> str:
    return f"{number:,}" if number < 10**9 else f"{Decimal(number):.1e}"


def _plain(value: object, separator: str = ", ") -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return separator.join(_plain(item, " ") for item in value)
    if isinstance(value, dict):
        return " ".join(f"{key}={_plain(item, ',')}" for key, item in value.items())
    if isinstance(value, float):
        return f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


@click.command(cls=Command)
@options.with_model
@click.argument("out")
@options.format_option
@click.option(
    "--bits",
    type=click.IntRange(MIN_BITS, MAX_BITS),
    metavar="N",
    help="Round the weights of an onegin or kenlm-trie file to this many bits. 8 is usual.",
)
@click.option("--vocab", metavar="FILE", help="Keep only these words, one a line, and renormalise.")
@click.option("--order", type=int, metavar="N", help="Keep only the n-grams up to this length.")
@click.option("--unk", metavar="SPELLING", help="How an ARPA file spells <unk>, such as <UNK>.")
def convert(
    model: LanguageModel,
    out: str,
    *,
    format: str | None,
    bits: int | None,
    vocab: str | None,
    order: int | None,
    unk: str | None,
) -> None:
    """Write MODEL to OUT in another format, or with fewer words or a lower order.

    An ARPA or KenLM file stores no tokenizer. Give the one that it was trained with, and an OUT in
    Onegin's own format keeps it.
    """
    if vocab is not None or order is not None:
        model = as_ngram_model(model, "be restricted").restrict(vocab=vocab, order=order)
    if format in (None, "onegin") and bits is None and unk is None and not isinstance(model, Model):
        model.save(out)
    else:
        table = as_ngram_model(model, "take --format, --bits or --unk")
        table.save(out, format=format, bits=bits, unk=unk)
