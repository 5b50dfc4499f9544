import pickle

import pytest

import onegin

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")


@pytest.mark.parametrize("make", [onegin.train, onegin.count, onegin.index])
def test_users_get_a_plain_sequence_of_tokens(make):
    vocab = make(["b a b"]).vocab
    assert list(vocab) == ["<unk>", "<s>", "</s>", "b", "a"]
    assert (vocab[-1], vocab[3:], vocab.index("a"), "c" in vocab) == ("a", ["b", "a"], 4, False)
    assert pickle.loads(pickle.dumps(vocab)) == vocab != make(["a"]).vocab
    assert [name for name in dir(vocab) if not name.startswith("_")] == ["count", "index"]
    with pytest.raises(ValueError, match="'b' is not in the vocabulary"):
        vocab.index("b", 4)
