"""What a release may add to but never break: the public surface, and files already written.

`stored/surface.txt` lists the promises, one to a line. To promise something new, run this file as
a script: it adds lines and missing files, and changes none. The wheel builds run these tests with
no extras and no outside data.
"""

import dataclasses
import enum
import importlib.util
import inspect
import json
import math
import tempfile
from pathlib import Path

import click
import pytest

import onegin
from onegin import kenlm
from onegin.cli import program

STORED = Path(__file__).with_name("stored")
SURFACE = STORED / "surface.txt"

OPERATORS = ("__add__", "__contains__", "__getitem__", "__iter__", "__len__")


def call_facts(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    # On one line, so that a further required parameter breaks the promise.
    yield f"{name} requires ({', '.join(p.name for p in named if p.default is p.empty)})"
    for position, p in enumerate(parameters):
        if p.kind is p.VAR_POSITIONAL:
            yield f"{name} takes any number from position {position}"
        elif p.kind is not p.KEYWORD_ONLY:
            yield f"{name} takes {p.name} at position {position}"
        if p.default is not p.empty:
            yield f"{name} takes {p.name}={p.default!r}"


def class_facts(name, kind):
    if issubclass(kind, enum.Enum):
        yield from (f"{name}.{member.name} = {member.value}" for member in kind)
    elif issubclass(kind, Exception):
        yield from (f"{name} is caught as {base.__name__}" for base in kind.__mro__[1:-2])
    elif issubclass(kind, tuple):
        yield f"{name} unpacks as {', '.join(kind._fields)}"
    else:
        if kind is onegin.Tokenizer or kind in (kenlm.Config, kenlm.LanguageModel, kenlm.Model):
            yield from call_facts(name, kind)
        yield from (f"{name} has {each}" for each in OPERATORS if hasattr(kind, each))
        if kind is not onegin.Corpus:  # whose members are private
            yield from member_facts(name, kind)


def member_facts(name, kind):
    fields = (
        [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    )
    for member in {*dir(kind), *fields}:
        if not member.startswith("_"):
            yield f"{name} has {member}"
            if inspect.isroutine(method := getattr(kind, member, None)):
                yield from call_facts(f"{name}.{member}", method)


def python_facts():
    for module in (onegin, kenlm):
        for member in module.__all__:
            name, value = f"{module.__name__}.{member}", getattr(module, member)
            yield f"{module.__name__} has {member}"
            if isinstance(value, str):
                yield f"{name} = {value!r}"
            else:
                yield from (class_facts if inspect.isclass(value) else call_facts)(name, value)
    model = onegin.load(STORED / "table.onegin")
    yield from class_facts("vocab", type(model.vocab))
    yield from (f"onegin.kenlm.Model has {each}" for each in vars(as_kenlm()) if each[0] != "_")
    for name in ("table.onegin", "index.onegin", "adaptive.onegin"):
        yield from (f"info of {name} has {key}" for key in onegin.load(STORED / name).info())


def command_facts():
    context = click.Context(program.onegin)
    yield from parameter_facts("onegin", program.onegin, context)
    for name in program.onegin.list_commands(context):
        command = program.onegin.get_command(context, name)
        yield from parameter_facts(f"onegin {name}", command, context)


def parameter_facts(name, command, context):
    parameters = [each.to_info_dict() for each in command.get_params(context)]
    yield f"{name} requires ({', '.join(p['opts'][-1] for p in parameters if p['required'])})"
    for position, p in enumerate(p for p in parameters if p["param_type_name"] == "argument"):
        yield f"{name} takes {p['name']}{'...' * (p['nargs'] < 0)} at position {position}"
    for p in parameters:
        if p["param_type_name"] == "option":
            value = "" if p["is_flag"] else " VALUE"
            yield from (f"{name} takes {flag}{value}" for flag in p["opts"] + p["secondary_opts"])
        flag = p["opts"][-1]
        yield from (f"{name} takes {flag} {choice}" for choice in p["type"].get("choices", ()))
        # Versions of click differ in how they spell "no default".
        if isinstance(p["default"], str | int | float) and p["default"] is not False:
            yield f"{name} has {flag} {p['default']!r} by default"


def web_facts():
    from onegin.explore.app import application
    from onegin.explore.shelf import Shelf

    api = application(Shelf([("table", onegin.load(STORED / "table.onegin"))])).openapi()

    def fields(name, schema):
        if "$ref" in schema:
            schema = api["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        for field, inner in schema.get("properties", {}).items():
            default = inner.get("default")
            yield f"{name}.{field}" + ("" if default is None else f"={json.dumps(default)}")
            yield from fields(f"{name}.{field}", inner.get("items", inner))
        if name.endswith("request"):
            yield f"{name} requires ({', '.join(schema.get('required', ()))})"

    for path, methods in api["paths"].items():
        for method, route in methods.items():
            bodies = {"request": route.get("requestBody"), "answer": route["responses"]["200"]}
            for side, body in bodies.items():
                if body:
                    schema = body["content"]["application/json"]["schema"]
                    yield from fields(f"{method.upper()} {path} {side}", schema)


FACTS = {"python": python_facts, "command": command_facts, "web": web_facts}


def needing(*modules):
    missing = [name for name in modules if importlib.util.find_spec(name) is None]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


@pytest.mark.parametrize(
    "face", ["python", "command", pytest.param("web", marks=needing("fastapi", "uvicorn"))]
)
def test_the_surface_keeps_every_promise(face):
    lines = (line.split(": ", 1) for line in SURFACE.read_text("utf-8").splitlines())
    promised = {fact for kind, fact in lines if kind == face}
    assert promised
    assert sorted(promised - set(FACTS[face]())) == []


TEXT = [
    "the ferry leaves at dawn",
    "the ferry waits",
    "a gull waits at the café",
    "the gull leaves",
]
SEEN, UNSEEN = "the ferry waits", "a ferry leaves the harbour"
SCORES = {
    "table.onegin": [-1.10992, -6.98824],
    "compact.onegin": [-1.10992, -6.98824],
    "model.arpa": [-1.10992, -6.98824],
    "model.probing": [-1.10992, -6.98824],
    "index.onegin": [-1.75647, -6.44416],
    "adaptive.onegin": [-1.11025, -6.98959],
    "subword.onegin": [-1.71451, -18.84703],
}


def as_kenlm(name="table.onegin"):
    return kenlm.Model(STORED / name)


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=needing("sentencepiece") if "subword" in n else ()) for n in SCORES],
)
def test_a_stored_model_gives_the_scores_it_gave(name):
    model = onegin.load(STORED / name)
    assert [model.score(SEEN), model.score(UNSEEN)] == pytest.approx(SCORES[name], abs=1e-4)


def test_a_stored_probability_is_the_one_that_the_definition_gives():
    # Witten-Bell. 21 tokens of 10 types share their leftover mass with <unk>.
    unigram = (2 + 10 / 11) / (21 + 10)
    bigram = (2 + 3 * unigram) / (4 + 3)
    assert onegin.load(STORED / "table.onegin").prob("ferry", "the") == pytest.approx(bigram)
    scores = [
        score for score, _, _ in as_kenlm("model.probing").full_scores("the ferry", bos=False)
    ]
    assert scores[1] == pytest.approx(math.log10(bigram))


@pytest.mark.parametrize("name", ["counts.onegin", "counts.srilm"])
def test_stored_counts_still_train_the_stored_model(name):
    counts = onegin.load_counts(STORED / name)
    assert (counts["the"], counts["the ferry"], counts["at the café"]) == (4, 2, 1)
    model = onegin.train(counts, smoothing="witten-bell")
    assert model.score(UNSEEN) == pytest.approx(SCORES["table.onegin"][1], abs=1e-4)


def test_a_stored_index_finds_its_sentences():
    found = onegin.load(STORED / "index.onegin").find("waits")
    assert sorted((each.line, each.text) for each in found) == [(2, TEXT[1]), (3, TEXT[2])]


def subword_model():
    import sentencepiece

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pieces.model")
        with path.open("wb") as file:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(TEXT), model_writer=file, vocab_size=36, model_type="bpe",
                normalization_rule_name="identity", minloglevel=2,
            )  # fmt: skip
        return onegin.train(TEXT, smoothing="witten-bell", tokenizer=onegin.Tokenizer(path))


def store_what_is_missing():
    model, counts = onegin.train(TEXT, smoothing="witten-bell"), onegin.count(TEXT)
    files = {
        "table.onegin": (model, {}),
        "compact.onegin": (model, {"bits": 8}),
        "model.arpa": (model, {}),
        "model.probing": (model, {"format": "kenlm"}),
        "counts.onegin": (counts, {}),
        "counts.srilm": (counts, {}),
        "index.onegin": (onegin.index(TEXT), {}),
        "adaptive.onegin": (onegin.adapt(model), {}),
        "subword.onegin": (subword_model(), {}),
    }
    for name, (made, options) in files.items():
        if not (STORED / name).exists():
            made.save(STORED / name, **options)
    lines = set(SURFACE.read_text("utf-8").splitlines() if SURFACE.exists() else ())
    lines.update(f"{face}: {fact}" for face, facts in FACTS.items() for fact in facts())
    SURFACE.write_text("".join(f"{line}\n" for line in sorted(lines)), "utf-8", newline="\n")


if __name__ == "__main__":
    store_what_is_missing()
