"""`onegin generate`, `onegin predict` and `onegin complete`."""

from typing import Any

import click

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.index import load_index
from onegin.cli.report import as_json, for_output, note, print_sentences
from onegin.query.language_model import LanguageModel, generated


@click.command(cls=Command, unlisted=("spell",))
@options.with_model
@click.argument("prompt", default="")
@options.sampling_options
@click.option(
    "--temperature",
    default=1.0,
    metavar="T",
    help="0 always takes the likeliest token, and higher is wilder. [default: 1]",
)
@click.option("--top-k", type=int, metavar="K", help="Draw from the K likeliest tokens.")
@click.option(
    "--top-p",
    type=float,
    metavar="P",
    help="Draw from the likeliest tokens whose probabilities add up to P.",
)
@click.option("--min-tokens", type=int, default=0, metavar="N", help="The fewest tokens to add.")
@options.number_option("--max-tokens", default=200, help="The most tokens to add.")
@click.option(
    "--index",
    metavar="INDEX",
    help="An index of the text not to copy. [default: MODEL, if it is an index]",
)
@click.option(
    "--max-copy", type=int, metavar="N", help="The most tokens in a row to copy from that text."
)
@click.option("--allow-unk", is_flag=True, help="Let the unknown token, <unk>, be drawn.")
@options.json_option
def generate(
    model: LanguageModel, prompt: str, count: int, index: str | None, json: bool, **chosen: Any
) -> None:
    """Sample sentences from MODEL, one a line. Each begins with PROMPT, if you give one."""
    original = None if index is None else load_index(index)
    print_sentences(generated(model, count, prompt, index=original, **chosen), json)


@click.command(cls=Command, unlisted=("spell",))
@options.with_model
@click.argument("text", default="")
@options.number_option("--top", default=10, help="How many to list.")
@click.option("--prefix", default="", metavar="TEXT", help="A half-typed word to complete.")
@click.option("--bos", is_flag=True, help="TEXT starts a sentence.")
@click.option("--markers/--no-markers", default=True, help="List </s> and <unk>. [default: yes]")
@options.json_option
def predict(model: LanguageModel, text: str, json: bool, **chosen: Any) -> None:
    """List the likeliest tokens after TEXT, with their probabilities."""
    predictions = model.predict(text, **chosen)
    if json:
        print(as_json([prediction._asdict() for prediction in predictions]))
        return
    for token, prob in predictions:
        print(f"{prob:<11.6g}\t{for_output(token)}")
    if not predictions:
        note(f"No token that can come next begins with {chosen['prefix']!r}.")


@click.command(cls=Command, unlisted=("spell",))
@options.with_model
@click.argument("text", default="")
@options.number_option("--top", default=5, help="How many to list.")
@options.number_option("--max-tokens", default=20, help="The most tokens to add.")
@options.json_option
def complete(model: LanguageModel, text: str, json: bool, **chosen: Any) -> None:
    """List the likeliest sentences that begin with TEXT, with their log10 probabilities."""
    completions = model.complete(text, **chosen)
    if json:
        print(as_json([completion._asdict() for completion in completions]))
        return
    for sentence, score in completions:
        print(f"{score:.4f}\t{for_output(str(sentence))}")
