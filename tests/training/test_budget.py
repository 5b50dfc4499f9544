"""A budget is refused only when it is too small, and then the message names one that is not."""

import random
import re
import subprocess
import sys

import pytest

import onegin
from onegin.training.shards import plan
from tests.conftest import needs_linux_itself

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")


def amount_asked(cause, *arguments, **options):
    with pytest.raises(onegin.OneginError, match=f"too little for {cause}") as refusal:
        onegin.train(*arguments, **options)
    return re.search(r"Allow (\d+M)", str(refusal.value))[1]


def random_lines(path, words, lines, length):
    tokens = random.Random(0).choices([f"w{i}" for i in range(words)], k=lines * length)
    path.write_text("\n".join(" ".join(tokens[i::lines]) for i in range(lines)))
    return path


def test_the_vocabulary(tmp_path):
    text = random_lines(tmp_path / "text", 500_000, 10_000, 50)
    onegin.train(text, 2, output=tmp_path / "memory")
    memory = amount_asked("the vocabulary", text, 2, memory="80M", temp_dir=tmp_path)
    onegin.train(text, 2, memory=memory, output=tmp_path / "spilled")
    assert (tmp_path / "spilled").read_bytes() == (tmp_path / "memory").read_bytes()
    assert len(list(tmp_path.iterdir())) == 3


def test_the_largest_shard(text, tmp_path):
    memory = amount_asked("the largest shard.* 'é0'", text, 24, memory="80M", temp_dir=tmp_path)
    assert not list(tmp_path.iterdir())
    assert onegin.train(text, 24, memory=memory, temp_dir=tmp_path, prune=[1]).order == 24


def test_a_shard_that_no_memory_would_hold(text, monkeypatch, spilling):
    spilling(20_000)
    monkeypatch.setattr(plan, "MAX_WINDOWS", 30_000)
    with pytest.raises(onegin.OneginError, match="over the limit of 30,000"):
        onegin.train(text, 4)


def test_rare_words_never_overfill_a_slice(tmp_path):
    text = random_lines(tmp_path / "text", 20_000, 10_000, 100)
    assert onegin.train(text, 3, memory="80M", temp_dir=tmp_path).info()["tokens"] == 1_010_000


@needs_linux_itself
@pytest.mark.parametrize("library", ["Parquet", "xz"])
def test_other_libraries_count_toward_the_peak(text, tmp_path, library):
    source, field, output = text, None, tmp_path / "model.arpa.xz"
    if library == "Parquet":
        arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
        source, field, output = tmp_path / "text", "text", tmp_path / "model"
        parquet.write_table(arrow.table({field: text.read_text("utf-8").splitlines()}), source)
    memory = amount_asked(library, onegin.read(source, field=field), memory="80M", output=output)
    program = (
        f"import onegin; onegin.train(onegin.read({str(source)!r}, field={field!r}), 1, "
        f"memory={memory!r}, output={str(output)!r}); print(open('/proc/self/status').read())"
    )
    status = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) <= int(memory[:-1]) * 1024


def test_a_long_list_of_words(tmp_path):
    (words := tmp_path / "words").write_text("".join(f"w{n}\n" for n in range(100_000)))
    options = {"vocab": words, "temp_dir": tmp_path}
    memory = amount_asked("the words in --vocab", ["w1 w2"], memory="80M", **options)
    assert len(onegin.train(["w1 w2"], memory=memory, **options).vocab) == 100_003
    amount_asked("the list of words", ["w1 w2"], memory="80M", vocab=words.read_text().split())


def test_lmplz_counts_its_list_of_words(tmp_path, cli):
    (words := tmp_path / "words").write_text(" ".join(f"w{n}" for n in range(100_000)))
    done = cli("lmplz", "-o2", "-S80M", "--text", words, "--limit_vocab_file", words)
    assert "too little for the words in --limit_vocab_file" in done.stderr


def test_a_long_text_to_tune_on(tmp_path):
    options = {"smoothing": "jelinek-mercer", "tune": random_lines(tmp_path / "a", 9, 40_000, 10)}
    onegin.train(["w1 w2"], 4, output=tmp_path / "memory", **options)
    memory = amount_asked("the text in --tune", ["w1 w2"], 4, memory="80M", **options)
    onegin.train(["w1 w2"], 4, memory=memory, output=tmp_path / "spilled", **options)
    assert (tmp_path / "spilled").read_bytes() == (tmp_path / "memory").read_bytes()


@pytest.mark.parametrize("record", ['{"text": "%s"}', '[{"text": "%s"}]', "id,text\n1,%s"])
def test_a_record_that_there_is_no_room_for(tmp_path, record):
    (tmp_path / "a").write_text(record % ("word " * 1_500_000))
    with pytest.raises(onegin.OneginError, match=r"this record is over 2 MB.*--memory"):
        onegin.train(onegin.read(tmp_path / "a", field="text"), memory="80M")
