"""Other toolkits' models to edit, and KenLM to score the results."""

import pytest

import onegin


@pytest.fixture(scope="session")
def check_in_kenlm(real_kenlm, tmp_path_factory):
    path = tmp_path_factory.mktemp("edit") / "model.arpa"
    quiet = real_kenlm.Config()
    quiet.show_progress, quiet.arpa_complain = False, real_kenlm.ARPALoadComplain.NONE

    def check(model, lines):
        if 2 <= model.order <= 6:
            model.save(path)
            peer = real_kenlm.Model(str(path), quiet)
            for line, spelled in zip(lines, model.score_many(lines), strict=True):
                score = spelled - sum(token.spelling for token in model.explain(line))
                assert max(peer.score(line), -90) == pytest.approx(max(score, -90), abs=1e-3)

    return check


@pytest.fixture(
    params=[
        "dialects/kenlm_test.arpa",
        "dialects/kenlm_test_nounk.arpa",
        "dialects/kaldi_missing_backoffs.arpa",
        "dialects/kaldi_missing_bos.arpa",
        "dialects/bugs_bunny_kenlm.arpa",
        "dialects/cmu_turtle.lm",
        "dialects/irstlm_phones.arpa.gz",
        "kenlm-binary/test.bin",
    ]
)
def imported(request, data):
    """Models with gaps, absent suffixes and sums other than 1."""
    return onegin.load(data / request.param)
