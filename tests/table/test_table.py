import dataclasses

import numpy as np

import onegin
from onegin.cli.demo import builtin_text
from onegin.kinds.ngram.model import table_model
from onegin.table.level import offset_type
from onegin.table.table import Table
from tests.inside import table_of


def test_wide_offsets_give_the_same_answers(tmp_path):
    text = builtin_text()
    narrow = onegin.train(text[50:], 4)
    levels = [
        dataclasses.replace(level, children=level.children.astype(np.uint64))
        for level in table_of(narrow).levels
    ]
    table = Table(table_of(narrow).vocab, levels, short=table_of(narrow).short)
    table_model(table, narrow.tokenizer, {}, spell=True).save(tmp_path / "m")
    wide = onegin.load(tmp_path / "m")
    assert [table_of(m).levels[0].children.itemsize for m in (narrow, wide)] == [4, 8]

    def answers(model):
        model.save(tmp_path / "m.arpa")
        return (
            model.score_many(text).tolist(),
            model.explain(text[0]),
            model.distribution("of the").tolist(),
            model.predict("of the"),
            model.complete("The"),
            model.generate_many(20, seed=1),
            list(model.ngrams(4)),
            (tmp_path / "m.arpa").read_bytes(),
        )

    assert answers(wide) == answers(narrow)


def test_offsets_widen_just_in_time():
    assert (offset_type(2**32 - 1), offset_type(2**32)) == (np.uint32, np.uint64)
