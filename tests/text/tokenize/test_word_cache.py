import io
import json
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sentencepiece
import tokenizers
from huggingface_hub import hf_hub_download

from onegin import Tokenizer
from onegin.cli.demo import builtin_text
from onegin.text.block import SENTENCE_END, TOKEN_END, Block
from onegin.text.tokenize import word_cache
from onegin.text.tokenize.tokenizer import splitter_of
from tests.conftest import absent

TEXT = builtin_text()[:300]
ODD = [
    *[" "] * 20,
    *"\t\xa0\u3000\u200b\u0301\x01▁\ufffd´¨ﬁＡé日本😀İΣ,.'",
    *["  ", "   ", "'s", "the", "Emma", "of", "[X]", "[x]", "[Y]", "eee", "lllll", "x" * 300],
]


def odd_lines(seed=0):
    draw = random.Random(seed)
    lines = ["".join(draw.choices(ODD, k=draw.randrange(9))) for _ in range(3000)]
    return [*TEXT, *lines, " ".join(TEXT)]


def split_as_block(tokenizer, lines):
    _, block = splitter_of(tokenizer).prepared(Block("\n".join([*lines, ""]).encode()))
    sentences = block.text.split(SENTENCE_END)[:-1]
    return [[piece.decode() for piece in each.split(TOKEN_END) if piece] for each in sentences]


def trained(folder, text=TEXT, **options):
    content = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text),
        model_writer=content,
        vocab_size=500,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    (folder / "pieces.model").write_bytes(content.getvalue())
    return folder / "pieces.model"


@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
@pytest.mark.parametrize(
    ("options", "is_cached"),
    [
        ({}, True),
        ({"byte_fallback": True, "user_defined_symbols": ["[X]", "mm"]}, True),
        ({"normalization_rule_name": "nmt_nfkc_cf"}, True),
        ({"normalization_rule_name": "identity", "remove_extra_whitespaces": False}, True),
        ({"remove_extra_whitespaces": False, "allow_whitespace_only_pieces": True}, True),
        ({"split_by_whitespace": False}, False),
        ({"add_dummy_prefix": False}, False),
        ({"treat_whitespace_as_suffix": True}, False),
    ],
)
def test_pieces_are_sentencepiece_s_own(tmp_path, model_type, options, is_cached):
    path = trained(tmp_path, [*TEXT, *["of    the"] * 20], model_type=model_type, **options)
    tokenizer, lines = Tokenizer(path), odd_lines()
    library = sentencepiece.SentencePieceProcessor(str(path))
    expected = [library.encode_as_pieces(line.strip()) for line in lines]
    assert (splitter_of(tokenizer).word_cache is not None) == is_cached
    assert split_as_block(tokenizer, lines) == expected
    assert split_as_block(tokenizer, lines[::-1]) == expected[::-1]


def test_a_tie_that_the_words_before_it_settle(tmp_path):
    """Only some trained models have such a tie, so several are tried."""
    letters, models_with_ties = "etaoinsl", 0
    tied = " ".join(letter * size for letter in letters for size in (3, 4, 5))
    for draw in map(random.Random, range(5)):
        words = ["".join(draw.choices(letters, k=draw.randint(1, 7))) for _ in range(600)]
        text = [" ".join(draw.choices(words, k=draw.randint(3, 20))) for _ in range(300)]
        path = trained(tmp_path, text)
        library = sentencepiece.SentencePieceProcessor(str(path))
        lines = [f"{line} {tied}" for line in text]
        expected = library.encode_as_pieces(lines)
        assert split_as_block(Tokenizer(path), lines) == expected
        by_word = [
            [piece for word in library.encode_as_pieces(line.split()) for piece in word]
            for line in lines
        ]
        models_with_ties += by_word != expected
    assert models_with_ties


def byte_level():
    try:
        path = hf_hub_download("openai-community/gpt2", "tokenizer.json")
    except OSError as error:
        absent(f"GPT-2's tokenizer could not be fetched: {error}")
    spec = json.loads(Path(path).read_bytes())
    return spec | {"added_tokens": []}


def common_words():
    counts = Counter(word for line in TEXT for word in line.split() if len(word) > 1)
    return [word for word, _ in counts.most_common(100)]


def word_piece():
    letters = sorted(set("".join(TEXT)) - {" "})
    pieces = ["[UNK]", *letters, *(f"##{letter}" for letter in letters), *common_words()]
    flags = dict.fromkeys(
        ["clean_text", "handle_chinese_chars", "strip_accents", "lowercase"], True
    )
    return {
        "normalizer": {"type": "BertNormalizer", **flags},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {piece: number for number, piece in enumerate(pieces)},
        },
    }


def metaspace(**changes):
    usual = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    return {"pre_tokenizer": usual | changes}


def unigram():
    letters = sorted(set("".join(TEXT)) - {" "})
    pieces = ["<unk>", "▁", *(f"▁{word}" for word in common_words()), "ll", "ee", *letters]
    vocab = [[piece, -3 - number / 37] for number, piece in enumerate(pieces)]
    model = {"type": "Unigram", "unk_id": 0, "vocab": vocab}
    return {"normalizer": {"type": "NFKC"}, **metaspace(), "model": model}


def written(folder, spec, added=("[X]", "[Y]")):
    size = len(spec["model"]["vocab"])
    plain = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    tokens = [
        plain | {"id": size, "content": added[0], "normalized": True, "lstrip": True},
        plain | {"id": size + 1, "content": added[1], "special": True, "rstrip": True},
    ]
    content = json.dumps({"version": "1.0"} | spec | {"added_tokens": tokens})
    (folder / "tokenizer.json").write_text(content, encoding="utf-8")
    return folder / "tokenizer.json"


@pytest.mark.parametrize(
    ("make", "changes", "is_cached"),
    [
        (byte_level, {}, True),
        (byte_level, {"normalizer": {"type": "NFKC"}}, True),
        (word_piece, {}, True),
        (unigram, {}, True),
        (unigram, metaspace(prepend_scheme="first"), True),
        (unigram, metaspace(prepend_scheme="never"), True),
        (unigram, metaspace(split=False), False),
        (unigram, {"normalizer": {"type": "Prepend", "prepend": "e"}}, False),
    ],
)
def test_ids_are_hugging_face_s_own(tmp_path, make, changes, is_cached):
    path = written(tmp_path, make() | changes)
    tokenizer, lines = Tokenizer(path), odd_lines()
    library = tokenizers.Tokenizer.from_file(str(path))
    library = library.compile() if hasattr(library, "compile") else library
    expected = [list(library.encode(line.strip(), add_special_tokens=False).ids) for line in lines]
    ids = library.get_vocab()
    found = split_as_block(tokenizer, lines)
    assert (splitter_of(tokenizer).word_cache is not None) == is_cached
    assert [[ids.get(piece, 0) for piece in pieces] for pieces in found] == expected
    assert found == list(map(tokenizer.tokenize, lines))


def test_an_added_token_of_two_words(tmp_path):
    tokenizer = Tokenizer(written(tmp_path, word_piece(), added=("of the", "[Y]")))
    assert split_as_block(tokenizer, ["a of the"]) == [["a", "of the"]]


def test_markers_in_a_line(tmp_path):
    tokenizer = Tokenizer(trained(tmp_path))
    lines = ["<s> of the </s>", "of<unk>the", "<unk>", "of\0the", "", "of the"]
    assert split_as_block(tokenizer, lines) == list(map(tokenizer.tokenize, lines))


def test_known_words_are_not_split_again(tmp_path, monkeypatch):
    tokenizer = Tokenizer(trained(tmp_path, model_type="bpe"))
    expected = split_as_block(tokenizer, TEXT)
    monkeypatch.delattr(sentencepiece.SentencePieceProcessor, "encode_as_pieces")
    assert split_as_block(tokenizer, TEXT) == expected


def test_the_bound_holds_and_threads_agree(tmp_path, monkeypatch):
    monkeypatch.setattr(word_cache, "MAX_BYTES", 100_000)
    tokenizer = Tokenizer(trained(tmp_path))
    blocks = [[f"{TEXT[i]} word{block}and{i}" for i in range(100)] for block in range(100)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda lines: split_as_block(tokenizer, lines), blocks))
    assert found == [list(map(tokenizer.tokenize, lines)) for lines in blocks]
    assert splitter_of(tokenizer).word_cache.size <= 100_000
