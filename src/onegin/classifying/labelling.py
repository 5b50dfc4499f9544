"""`classify`, which returns verdicts, and `write_labels`, which adds them to a file's records."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from onegin.classifying.classifier import Classifier, Verdict
from onegin.classifying.texts import Texts, file_texts, text_blocks
from onegin.errors import OptionError
from onegin.query.language_model import LanguageModel
from onegin.storage.model_files import DOCUMENTS
from onegin.system.output import StrPath, check_output
from onegin.system.progress import stage
from onegin.system.threads import in_order, thread_count
from onegin.text.read.corpus import CorpusLike, FileCorpus, as_rows
from onegin.text.read.job_files import files_of
from onegin.text.read.json_lines import JsonLines, json_records
from onegin.text.read.plain_lines import LineBatch, PlainLines
from onegin.text.read.records import Columns, Layout
from onegin.text.read.write_back import format_named, open_output, options_for_writing


def classify(
    models: Mapping[str, LanguageModel | StrPath],
    corpus: CorpusLike,
    *,
    priors: Mapping[str, float] | None = None,
    threads: int | None = None,
) -> list[Verdict]:
    """The likeliest label for each text, from two or more models or their paths, by label.

    A text is an item of a list, a line, or a record (see `read`'s `field`). With `read`'s `split`,
    it is a sentence or a whole file of plain text. Blank ones keep their places. `priors` says how
    common each label is, in any unit; by default all are equally so. Unknown words are always
    spelled, so the models need share no vocabulary.

    >>> english = onegin.train(["the cat sat on the mat"], 3, tokenizer="chars")
    >>> german = onegin.train(["die Katze sitzt auf der Matte"], 3, tokenizer="chars")
    >>> verdicts = onegin.classify({"en": english, "de": german}, ["that hat", "die Tatze"])
    >>> [verdict.label for verdict in verdicts]
    ['en', 'de']
    """
    texts, threads = as_rows(corpus), thread_count(threads)
    classifier = Classifier(models, priors)
    classifier.expect(texts)
    parts = in_order(classifier.verdicts, text_blocks(texts), threads)
    verdicts = [verdict for part in parts for verdict in part]
    classifier.warn_of_impossible_texts()
    return verdicts


def write_labels(
    classifier: Classifier,
    corpus: FileCorpus,
    output: str,
    *,
    prefix: str,
    as_json: bool,
    shown: Callable[[str], str],
    threads: int | None,
) -> Counter[str | None]:
    """Write records with `label` and `probability` added, and count the texts of each label.

    Plain text gives a line for each text, which `shown` makes fit to print. With `as_json`, input
    of any format gives JSON Lines with every label's probability.
    """
    corpus, threads = cast(FileCorpus, as_rows(corpus)), thread_count(threads)
    gives_json_lines = as_json or format_named(output) is JsonLines
    if prefix and corpus.field is None and not gives_json_lines:
        raise OptionError(
            "--prefix is for the names of fields, and plain lines have none. "
            "Leave it out, or add --json."
        )
    inputs = files_of(corpus)
    for engine in classifier.engines:
        inputs += [*engine.inputs(), *files_of(engine.stored_tokenizer)]
    check_output(output, inputs, only=DOCUMENTS)
    options = options_for_writing(corpus, output, ("label", "probability"), prefix)
    added = options.added
    if as_json:  # No record is written back, so no field is in the way.
        options = replace(options, added=())
    classifier.expect(corpus)

    def judge(part: Texts) -> tuple[Texts, list[Verdict]]:
        return part, classifier.verdicts(part.block())

    counts = Counter[str | None]()
    with stage("Classifying", corpus.size) as advance, open_output(output, output) as out:
        for part, verdicts in in_order(judge, file_texts(corpus, options, advance), threads):
            counts.update(verdict.label for verdict in verdicts)
            if not (as_json or isinstance(part.batch, LineBatch)):
                out.write(part.batch, np.ones(len(verdicts), bool), _columns(verdicts))
                continue
            source, subjects = part.batch.layout.source, _subjects(part, corpus)
            if gives_json_lines:
                names, columns = [*added, f"{prefix}probs"], [*_columns(verdicts), _probs(verdicts)]
                out.write_lines(Layout(JsonLines, source), json_records(subjects, names, columns))
            else:
                out.write_lines(Layout(PlainLines, source), _lines(subjects, verdicts, shown))
    classifier.warn_of_impossible_texts()
    return counts


def _subjects(part: Texts, corpus: FileCorpus) -> list[dict[str, str]]:
    """What each verdict is about. A whole file is known by its name."""
    if corpus.split == "documents" and isinstance(part.batch, LineBatch):
        name = part.batch.layout.source
        return [{"file": name.encode(errors="backslashreplace").decode()}]
    return [{"text": text.decode()} for text in part.texts]


def _columns(verdicts: list[Verdict]) -> Columns:
    labels = [math.nan if each.label is None else each.label for each in verdicts]
    probs = [math.nan if each.label is None else each.probs[each.label] for each in verdicts]
    return [np.array(labels, object), np.array(probs, np.float64)]


def _probs(verdicts: list[Verdict]) -> NDArray[np.object_]:
    return np.array([verdict.probs for verdict in verdicts], object)


def _lines(
    subjects: list[dict[str, str]], verdicts: list[Verdict], shown: Callable[[str], str]
) -> bytes:
    lines = []
    for subject, verdict in zip(subjects, verdicts, strict=True):
        (text,) = subject.values()
        label = verdict.label
        opening = "\t" if label is None else f"{label}\t{verdict.probs[label]:.4f}"
        lines.append(f"{opening}\t{shown(text)}\n")
    return "".join(lines).encode()
