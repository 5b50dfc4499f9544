import gzip
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

import onegin
from onegin.errors import InputError
from onegin.estimate import listed
from tests.reference import METHODS_AND_FORMS, count_ngrams

TEXT = [line.split() for line in ["the cat sat", "the cat ran off", "a dog", "the dog sat 7"]]
AWKWARD = ["a", "#tag", "##ing", "\\data\\", "ngram", "-1.5", "7", "\ufeffb", "a\xa0b", "x" * 40]
texts = st.lists(st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=6), min_size=1, max_size=6)


def lines_of(counts):
    return "".join(f"{' '.join(ngram)}\t{times}\n" for ngram, times in sorted(counts.items()))


CLEAN = lines_of(count_ngrams(TEXT, 3))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("srilm") / "counts.txt"


@pytest.fixture(scope="module")
def load(path):
    def load(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return onegin.load_counts(path)

    return load


@pytest.fixture(autouse=True)
def no_other_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error", onegin.OneginWarning)
        yield


@given(texts, st.integers(1, 9))
def test_awkward_words_survive(path, text, order):
    counts = onegin.count(text, order)
    counts.save(path)
    written = path.read_bytes().decode().split("\n")[:-1]
    assert not any(line.startswith("##") for line in written)
    expected = lines_of(count_ngrams(text, order)).split("\n")[:-1]
    assert sorted(line.lstrip(" ") for line in written) == sorted(expected)
    assert onegin.count(path, order) == counts


@given(texts, st.integers(2, 6), st.randoms(use_true_random=True))
def test_any_line_order_with_repeats_and_gaps(load, text, order, draw):
    lines = []
    for ngram, times in count_ngrams(text, order).items():
        is_needed = len(ngram) == order or (ngram[0], ngram[-1]) == ("<s>", "</s>")
        if is_needed or draw.random() < 0.5:
            part = draw.randint(0, times)
            lines += [f" {' '.join(ngram)}\t{share}\n" for share in (part, times - part)]
    draw.shuffle(lines)
    with warnings.catch_warnings(), pytest.MonkeyPatch.context() as patch:
        warnings.filterwarnings("ignore", ".*it lists no")
        patch.setattr(listed, "_STEP", 4)
        assert onegin.count(load("".join(lines)), order) == onegin.count(text, order)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \n\n"),
        CLEAN.replace("\n", ".0\n"),
        CLEAN.replace("\t", "  "),
        CLEAN.replace(" ", "\t"),
        CLEAN.rstrip(),
        "\ufeff## A comment\n" + CLEAN,
        "<unk>\t0\n-pau-\t0\n" + CLEAN,
        gzip.compress(CLEAN.encode(), mtime=0),
        lines_of({g: n for g, n in count_ngrams(TEXT, 3).items() if len(g) == 3}),
    ],
    ids=range(11),
)
def test_as_people_save_it(load, path, content):
    assert load(content) == onegin.count(TEXT)
    assert onegin.count(path) == onegin.count(TEXT)
    with pytest.raises(InputError, match="counts, not text"):
        list(onegin.read(path))


def test_another_encoding(path):
    path.write_bytes(CLEAN.encode("utf-16"))
    assert onegin.load_counts(onegin.read(path, encoding="utf-16")) == onegin.count(TEXT)


def test_only_the_top_order_loses_short_sentences(load):
    with pytest.warns(onegin.OneginWarning, match="no 4-grams.*length 2"):
        counts = load(lines_of({g: n for g, n in count_ngrams(TEXT, 5).items() if len(g) == 5}))
    assert counts == onegin.count([words for words in TEXT if len(words) > 2], 5)


@pytest.mark.parametrize(
    ("kept", "message"),
    [
        (lambda ngram, times: times > 1 or len(ngram) == 1, "filtered"),
        (lambda ngram, times: not {"<s>", "</s>"} & set(ngram), "no n-gram ends in </s>"),
    ],
)
def test_partial_counts_warn_and_still_sum_to_one(load, kept, message):
    expected = {g: n for g, n in count_ngrams(TEXT, 3).items() if kept(g, n)}
    with pytest.warns(onegin.OneginWarning, match=message):
        counts = load(lines_of(expected))
    assert {ngram: counts[ngram] for ngram in expected} == expected
    warnings.simplefilter("ignore")
    for smoothing, interpolate in METHODS_AND_FORMS:
        model = onegin.train(counts, smoothing=smoothing, interpolate=interpolate)
        for context in [(), *expected]:
            assert model.distribution(context).sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no counts"),
        ("a\t0\n", "holds no counts"),
        ("<s>\t3\n", "holds no counts"),
        ("a\t1\n\nthe cat sat\n", "line 3: expected an n-gram"),
        ("12\n", "line 1: expected an n-gram"),
        ("4 8 15\n16 23 42\n", "could be counts or text"),
        ("a\t1.5\n", "line 1: .*-float-counts"),
        ("a\t1.000\n", "not a whole number"),
        ("a\t-1\n", "not a whole number"),
        ("a\t4294967296\n", "over the limit"),
        (f"a\t{2**64 + 1}\n", "over the limit"),
        ("a\t4294967295\n" * 2, "over 4,294,967,295"),
        ("a b\t4294967295\n" * 2, "over 4,294,967,295"),
        ("a b\t4294967295\na c\t1\n", "over 4,294,967,295"),
        ("a " * 65 + "\t1\n", "65 words"),
        ("a " * 2_000_000, "over the limit of 1 MB for one line of counts"),
        ("a\t1\n<s> <s> a\t1\n", "line 2: .*<s> after its start"),
        ("a </s> <s>\t1\n", "line 1: .*</s> before its end"),
        ("## version 2\n" + CLEAN, "line 1: .*comment or an n-gram"),
        (CLEAN.replace("\nthe\t3", "\nthe\t1"), "'the' has the count 1.* 3 times.*-kndiscount"),
        ("SRILM_BINARY_COUNTS_001\nmaxorder 3\n", "binary counts"),
        ("\\data\\\nngram 1=1\n\\1-grams:\n-1 a\n", "ARPA model"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_refusals(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize(
    "content",
    [
        "My counts\n" + CLEAN,
        CLEAN.replace("\t3", "\tNaN", 1),
        CLEAN.replace("\t", ","),
        CLEAN.replace("\n", "E+00\n"),
    ],
)
def test_spoilt_counts_are_not_taken_for_text(path, content):
    path.write_text(content)
    with pytest.raises(InputError, match=r"line \d+: (expected an n-gram|the count)"):
        onegin.train(path)


def test_a_token_with_a_space_is_named(path):
    with pytest.raises(InputError, match="'New York'"):
        onegin.count([["New York"]]).save(path)


@pytest.mark.parametrize(
    "text", ["4 8 15\n4 8 15 16\n", "<s> 1 2 </s>\n", "<s> 1\n", "a </s> 1\nb\n"]
)
def test_text_of_numbers_is_text(path, text):
    path.write_text(text)
    warnings.filterwarnings("ignore", "dropped")
    assert onegin.count(path) == onegin.count(text.splitlines())


@pytest.mark.parametrize("header", ["", "2\n", "ngram\tcount\n"])
@pytest.mark.parametrize("name", ["rows.txt", "rows.tsv"])
def test_what_could_be_either_is_refused_until_it_is_named(tmp_path, name, header):
    (path := tmp_path / name).write_text(f"{header}the cat\t100\nthe dog\t1\n")
    with pytest.raises(InputError, match="--counts"):
        onegin.train(path)
    with pytest.warns(onegin.OneginWarning, match="no n-gram ends in </s>"):
        assert onegin.load_counts(path)["the"] == 101


@pytest.mark.parametrize(
    "content",
    [
        "green tea\t1990\t30\t12\ngreen tea\t1991\t50\t20\n",
        "green tea\t1990\t30\t25\t12\n",
        "green tea\t1990,30,12\t1991,50,20\n",
    ],
)
@pytest.mark.parametrize("call", [onegin.count, onegin.load_counts])
def test_google_books_rows_are_refused_by_name(path, content, call):
    path.write_text(content)
    with pytest.raises(InputError, match="Google Books"):
        call(path)


@pytest.mark.parametrize("groups", [[[1], [2], [3]], [[3], [1, 2]], [[2], [3]]])
def test_files_for_each_order_are_joined(tmp_path, groups):
    counts = count_ngrams(TEXT, 3)
    for number, orders in enumerate(groups):
        rows = lines_of({ngram: n for ngram, n in counts.items() if len(ngram) in orders})
        (tmp_path / f"{number}.txt").write_text(rows)
    assert onegin.count(tmp_path) == onegin.count(TEXT)
    (tmp_path / "whole.txt").write_text(CLEAN)
    assert onegin.load_counts(onegin.read(tmp_path)) == onegin.count(TEXT * 2)


@pytest.mark.parametrize("lines", [15, 30])
def test_counts_that_are_cut_off_must_be_named_as_counts(tmp_path, lines):
    onegin.count(TEXT).save(path := tmp_path / "counts.txt")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:lines]))
    with pytest.raises(InputError, match=r"cut off.*--counts"):
        onegin.train(path)
    with pytest.warns(onegin.OneginWarning, match="cut off"):
        assert onegin.load_counts(path)["the"] == 3


def test_labelled_text_is_read_as_asked(path):
    path.write_text("a fine film\t1\ndull\t0\n")
    assert list(onegin.read(path, field=1)) == ["a fine film", "dull"]
    assert list(onegin.read(path, split="lines")) == ["a fine film\t1", "dull\t0"]


def test_counts_are_not_filtered_as_text(path, tmp_path):
    path.write_text(CLEAN)
    with pytest.raises(InputError, match="counts, not text"):
        onegin.filter_documents(onegin.train(TEXT, smoothing="mle"), path, tmp_path / "kept.txt")


def test_unigram_counts_serve_as_a_vocabulary(tmp_path):
    onegin.count(TEXT, 1).save(path := tmp_path / "counts.txt")
    assert onegin.train(["the end"], smoothing="mle", vocab=path).vocab[3:5] == ["the", "7"]


@pytest.mark.parametrize("before", ["", "a\t1\n"])
@pytest.mark.parametrize("filler", ["x", " "])
def test_the_limit_on_a_line_is_exact(load, before, filler):
    def with_line_of(size):
        return f"{before}{'b'.ljust(size - 2, filler)}\t1\n</s>\t1\n"

    assert load(with_line_of(2**20))["b".ljust(2**20 - 2, filler).strip()] == 1
    with pytest.raises(InputError, match=f"line {2 if before else 1}: .* 1 MB .*onegin count"):
        load(with_line_of(2**20 + 1))
