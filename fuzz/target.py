"""What any file must survive: loading it and using the model gives results or OneginErrors."""

import contextlib
import pickle
import re
import warnings
from collections.abc import Callable
from pathlib import Path

import xxhash

import onegin
from onegin import kenlm
from onegin.formats.container import SIGNATURE

SENTENCES = ["a b c a b é", "c zzz <unk> antidisestablishment b", ""]


def survive(content: bytes, folder: Path) -> bool:
    """Whether the file loads. Any error but a OneginError is a fault, and is raised."""
    path = folder / "model"
    path.unlink(missing_ok=True)  # An earlier model may still be mapped from it.
    path.write_bytes(_sealed(content))
    with warnings.catch_warnings(action="ignore"):
        try:
            model = onegin.load(path)
        except onegin.OneginError as error:
            if str(path) not in str(error):
                raise AssertionError("the message does not name the file") from error
            return False
        assert isinstance(model, onegin.Model)
        for use in _uses(model, path):
            with contextlib.suppress(onegin.OneginError):
                use()
    return True


def _uses(model: onegin.Model, path: Path) -> list[Callable[[], object]]:
    copy = path.with_name("copy")
    return [
        lambda: (model.info(), repr(model)),
        lambda: list(model.vocab),
        lambda: [model.score(sentence) for sentence in SENTENCES],
        lambda: model.evaluate(SENTENCES, threads=1),
        lambda: model.explain(SENTENCES[0]),
        lambda: model.distribution("a b"),
        lambda: model.predict("a b", top=3, bos=True),
        lambda: model.predict("c", prefix="a"),
        lambda: model.complete("a", top=2, max_tokens=3),
        lambda: model.generate_many(3, seed=1, max_tokens=6),
        lambda: model.generate(seed=1, max_tokens=3, top_k=3, temperature=0.5),
        lambda: model.generate(seed=1, max_tokens=3, top_p=0.9, allow_unk=True),
        lambda: [list(model.ngrams(order + 1)) for order in range(model.order)],
        lambda: pickle.loads(pickle.dumps(model)).score(SENTENCES[0]),
        lambda: _step_through(kenlm.Model(path)),
        lambda: model.save(copy, format="arpa"),
        lambda: model.save(copy, format="onegin"),
        lambda: model.save(copy, format="kenlm"),
        lambda: model.save(copy, bits=4),
    ]


def _step_through(model: kenlm.Model) -> None:
    state = kenlm.State()
    model.BeginSentenceWrite(state)
    for word in " ".join(SENTENCES).split():
        model.BaseFullScore(state, word, state)


def _sealed(content: bytes) -> bytes:
    """A native file with its checksum made right. A wrong one would shield the exporters."""
    found = re.search(rb'"checksum":"(\w{16})"', content) if SIGNATURE.match(content) else None
    if found is None:
        return content
    before, after = content[: found.start(1)], content[found.end(1) :]
    return before + xxhash.xxh3_64_hexdigest(before + b"0" * 16 + after).encode() + after
