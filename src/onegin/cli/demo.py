"""`onegin demo`: a guided run that needs no file."""

import random
import re
import string
import time
import warnings
from collections.abc import Callable, Iterator

import click

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.report import note, printable
from onegin.errors import InputError, OptionError
from onegin.kinds.index.imitation import UnmetLimitsError
from onegin.kinds.index.indexing import author
from onegin.kinds.ngram.model import Model
from onegin.system.output import Replaceable, replacing
from onegin.text.read.corpus import FileCorpus
from onegin.text.read.files import open_bytes
from onegin.text.tokenize.tokenizer import Tokenizer
from onegin.training.trainer import train

_HELD_BACK = 10  # one sentence in this many
_PROSE = re.compile(r"[A-Z][A-Za-z0-9 ,;:'’-]+\.")


def builtin_text() -> list[str]:
    """The plain English sentences of Python's language reference, each once."""
    from pydoc_data.topics import topics

    def sentences() -> Iterator[str]:
        for name in sorted(topics):
            for paragraph in re.split(r"\n\s*\n", topics[name]):
                plain = " ".join(re.sub(r'[*"]|\(\)', "", paragraph).split())
                yield from re.split(r"(?<=\.) (?=[A-Z])", plain)

    return list(dict.fromkeys(s for s in sentences() if _PROSE.fullmatch(s) and s.count(" ") > 3))


@click.command(cls=Command, unlisted=("by",))
@click.argument("file", required=False)
@click.option(
    "--save-text",
    metavar="FILE",
    help="Instead, write the built-in text to FILE, a sentence a line.",
)
@options.with_reader
def demo(file: str | None, save_text: str | None, reader: Callable[..., FileCorpus]) -> None:
    """Train, measure, score and imitate, on FILE or on Python's language reference."""
    if save_text is not None:
        _save_builtin_text(save_text, inputs=[file] if file else [])
        note(f"Wrote {save_text}. Next: onegin train {save_text} -o model.onegin --tokenizer words")
        return
    if file is None:
        options.refuse_reading_options("FILE")
        sentences = builtin_text()
    else:
        sentences = _users_sentences(reader(file))
    held_back = sentences[_HELD_BACK - 1 :: _HELD_BACK]
    del sentences[_HELD_BACK - 1 :: _HELD_BACK]
    with warnings.catch_warnings(action="ignore"):
        models = _train(sentences, file or "Python's language reference")
        _measure(models, held_back)
        _rank(models[-1], held_back)
        _imitate(sentences)
    print("\nNow with your own text:\n")
    print("    onegin imitate book.txt --count 5")
    print("    onegin train book.txt -o book.onegin --tokenizer words")


def _users_sentences(corpus: FileCorpus) -> list[str]:
    if corpus.by:
        raise OptionError("the demo needs sentences. Leave out --by, or use `onegin train`.")
    sentences = list(corpus)
    if len(sentences) < _HELD_BACK:
        raise InputError(
            f"{corpus.name}: the demo needs at least {_HELD_BACK} sentences, and this has "
            f"{len(sentences)}. For running prose, add --split sentences."
        )
    return sentences


def _save_builtin_text(path: str, inputs: list[str]) -> None:
    text = "".join(f"{sentence}\n" for sentence in builtin_text()).encode()

    def holds_text(old: str) -> bool:
        with open_bytes(old) as stream:
            return stream.read(len(text) + 1) == text

    with replacing(path, inputs, only=Replaceable("the demo's text", holds_text)) as stream:
        stream.write(text)


def _heading(text: str) -> None:
    click.secho(f"\n{printable(text)}\n", bold=True)


def _train(sentences: list[str], name: str) -> list[Model]:
    _heading(f"1. Train on {name}")
    started = time.monotonic()
    models = [train(sentences, order, tokenizer=Tokenizer("words")) for order in (1, 2, 3)]
    print(
        f"   Three models from {len(sentences):,} sentences in {time.monotonic() - started:.2f} s."
        f" One sentence in {_HELD_BACK} is held back."
    )
    return models


def _measure(models: list[Model], held_back: list[str]) -> None:
    _heading("2. Measure perplexity on the sentences held back (lower is better)")
    for model in models:
        result = model.evaluate(held_back)
        print(
            f"   order {model.order}: perplexity {result.perplexity:7.1f}"
            f"   ({result.oov:,} of {result.tokens:,} tokens unknown)"
        )


def _rank(model: Model, held_back: list[str]) -> None:
    _heading("3. Score a held-back sentence, its shuffled words, and one word of gibberish")
    chance = random.Random(1913)

    def awkwardness(tokens: list[str]) -> tuple[bool, int]:
        return not all(token in model.vocab for token in tokens), abs(len(tokens) - 10)

    tokens = min(map(model.tokenizer.tokenize, held_back), key=awkwardness)
    gibberish = ["".join(chance.choices(string.ascii_lowercase, k=16))]
    print("   log10 p   sentence")
    for words in (tokens, chance.sample(tokens, len(tokens)), gibberish):
        print(f"   {model.score(words):7.1f}   {printable(model.tokenizer.detokenize(words))}")


def _imitate(sentences: list[str]) -> None:
    _heading("4. Imitate: new sentences, in which every three tokens in a row are the author's")
    try:
        made = author(sentences).imitate(4, seed=6, max_chars=90)
    except UnmetLimitsError:
        made = ["This text is too short or too uniform to give four."]
    for sentence in made:
        print(f"   {printable(sentence)}")
