"""flashlight-text links its own copy of KenLM's C++, so it needs a true KenLM file."""

import pytest


@pytest.mark.parametrize("format", ["arpa", "kenlm"])
def test_it_loads_the_file_and_scores_as_onegin_does(client, trigram, austen, tmp_path, format):
    trigram.save(path := tmp_path / "model", format=format)
    words = client("flashlight.lib.text.dictionary").Dictionary([*trigram.vocab, "zzz"])
    model = client("flashlight.lib.text.decoder.kenlm").KenLM(str(path), words)
    seen = [sentence.split() for sentence in austen[:100]]
    for sentence in [*seen, *([*tokens[::-1], "zzz"] for tokens in seen)]:
        state, total = model.start(False), 0
        for word in sentence:
            state, score = model.score(state, words.get_index(word))
            total += score
        assert total + model.finish(state)[1] == pytest.approx(trigram.score(sentence), abs=1e-3)
