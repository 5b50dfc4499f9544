"""The tables that the benchmarks write."""

from benchmarks.results import Result, Results, Row, Section, markdown


def test_a_table_marks_losses_and_single_runs():
    repeated = Result([Row("Won", "s", 2.0, "KenLM", 5.0), Row("Alone", "errors", 39)], 3, "here")
    single = Result([Row("Lost", "MB", 400.0, "KenLM", 100.0)], 1, "here")
    assert markdown([Section("Training", [repeated, single])]).splitlines()[2:] == [
        "Measured here. Figures are medians of at least 3 runs. A row marked † is from one run.",
        "",
        "### Training",
        "",
        "| job | Onegin | peer | ratio |",
        "| --- | --- | --- | --- |",
        "| Won | 2.00 s | 5.00 s (KenLM) | 2.50× |",
        "| Alone | 39 errors |  |  |",
        "| Lost † | 400 MB | 100 MB (KenLM) | **0.250×** |",
    ]


def test_a_failed_job_loses_only_its_own_rows(tmp_path):
    result = Result([Row("Won", "s", 2.0, "KenLM", 5.0)], 3, "here")
    results = Results(tmp_path)
    results.save("train", result)
    results.save("score", result)
    results.save("score", Result([], 3, "here"))
    assert Results(tmp_path).load(["train", "score", "never-run"]) == [result]
