"""Getting counts: from text, from files of counts, or from both."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from onegin.errors import InputError, whole_number
from onegin.estimate.counting import count_ngrams
from onegin.estimate.merging import CountTrie
from onegin.system.arrays import U32
from onegin.system.output import StrPath, path_name
from onegin.system.progress import shown, stage
from onegin.system.threads import thread_count
from onegin.text.block import gathered
from onegin.text.ids import EOS_ID, MAX_ORDER
from onegin.text.numbering import Encoder, joined, names_kind, refuse_lone_tokens
from onegin.text.read.corpus import (
    AnyCorpus,
    Corpus,
    CorpusLike,
    FileCorpus,
    as_corpus,
    as_files,
    read,
)
from onegin.text.read.count_rows import is_counts
from onegin.text.read.files import open_bytes, size_on_disk
from onegin.text.read.job_files import files_of
from onegin.text.read.small_files import small_text
from onegin.text.read.sniff import NATIVE_COUNTS
from onegin.text.tokenize.tokenizer import Tokenizer, as_tokenizer
from onegin.text.vocabulary_limits import VocabularyLimits
from onegin.training.budget import Budget
from onegin.training.count_store import (
    CountStore,
    added,
    common_order,
    common_tokenizer,
    with_origins,
)
from onegin.training.counts import Counts, store_of
from onegin.training.opening_counts import BYTES_TO_MERGE, open_count_files, require_room
from onegin.training.weighted_counts import count_weighted

DEFAULT_ORDER = 3
_HEAD_BYTES = 1 << 16

Source = AnyCorpus | Counts


class CountFiles(FileCorpus):
    """Files that the user says are all counts. A pipe cannot be recognised as that in advance."""

    @classmethod
    def of(cls, corpus: FileCorpus) -> "CountFiles":
        return cls(**{field.name: getattr(corpus, field.name) for field in fields(corpus)})


def count(
    corpus: CorpusLike | Counts,
    order: int | None = None,
    *,
    tokenizer: Tokenizer | StrPath | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Counts:
    """Count every n-gram up to `order` in a path, a `read(...)`, or any iterable of sentences.

    Files of counts among the paths are added in, and `Counts` can be brought to a lower order.
    `order` and `tokenizer` are then theirs by default, and otherwise 3 and "whitespace".

    >>> onegin.count(["the cat sat", "the cat ran"], 2)["the cat"]
    2
    """
    order = None if order is None else whole_number("order", order, 1, MAX_ORDER)
    chosen = None if tokenizer is None else as_tokenizer(tokenizer)
    threads = thread_count(threads)
    with shown(progress):
        inputs = open_inputs(as_source(corpus), chosen, threads)
        store = inputs.summed(order or inputs.order, threads)
    return Counts(with_origins(store, inputs.counts, files_of(inputs.text, chosen)))


def load_counts(path: StrPath | Corpus, *, tokenizer: Tokenizer | StrPath | None = None) -> Counts:
    """Open counts in Onegin's format or in SRILM's text format, compressed or not.

    `tokenizer` is for SRILM's files that store none. For another encoding, or for the sum of
    several files, give `read(...)`.

    >>> onegin.count(["the cat sat"], 2).save("cat.counts")
    >>> onegin.load_counts("cat.counts")["cat sat"]
    1
    """
    files = as_files(path if isinstance(path, Corpus) else path_name(path))
    chosen, threads = None if tokenizer is None else as_tokenizer(tokenizer), thread_count(None)
    inputs = open_inputs(CountFiles.of(files), chosen, threads)
    if len(inputs.counts) > 1:
        return Counts(inputs.summed(inputs.order, threads))
    return Counts(replace(inputs.counts[0], tokenizer=inputs.stored_tokenizer))


def holds_counts(path: str, *, native_only: bool = False) -> bool:
    """Whether a file is plainly counts. A stream, which can be read only once, never is."""
    if small_text(path) or not size_on_disk(path):
        return False
    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES)
    return bool(NATIVE_COUNTS.match(head)) if native_only else is_counts(head)


def as_source(given: object) -> Source:
    return given if isinstance(given, Counts) else as_corpus(given)


def text_and_count_files(corpus: AnyCorpus) -> tuple[AnyCorpus | None, FileCorpus | None]:
    if isinstance(corpus, CountFiles):
        return None, corpus
    if not isinstance(corpus, FileCorpus):
        return corpus, None
    # SRILM's counts look like a table, and a field says that they are to be read as one.
    native_only = corpus.field is not None
    counted = {path for path in corpus.files if holds_counts(path, native_only=native_only)}
    if not counted:
        return corpus, None
    files = replace(corpus, files=tuple(path for path in corpus.files if path in counted))
    if not (texts := [path for path in corpus.files if path not in counted]):
        return None, files
    if (found := counted.difference(corpus.named)) and set(texts).difference(corpus.named):
        raise InputError(
            f"{min(found)}: these counts lie in a folder of text, which they may have counted "
            "already. Move them out of it; or, to add them to the text, name each file."
        )
    rest = as_files(read(*texts))
    return replace(corpus, files=rest.files, name=rest.name, size=rest.size), files


@dataclass(frozen=True)
class Inputs:
    """What a user gave to count or to train on: text that is yet to be read, and open counts."""

    text: AnyCorpus | None
    counts: Sequence[CountStore]
    stored_tokenizer: Tokenizer | None  # None if neither the user nor any of the counts names one
    budget: Budget | None
    is_tokenizer_chosen: bool  # by the user, or by the counts
    weights: U32 | None = None  # one for each row of the text

    @property
    def order(self) -> int:
        return common_order(self.counts) if self.counts else DEFAULT_ORDER

    @property
    def tokenizer(self) -> Tokenizer:
        return self.stored_tokenizer or self.counts[0].encoder.tokenizer

    def summed(self, order: int, threads: int) -> CountStore:
        """The counts of all the inputs together."""
        for part in self.counts:
            part.require_order(order)
        parts = list(self.counts)
        if self.text is not None:
            trie = self._counted(self.text, order, threads)
            parts.append(CountStore(trie, self.stored_tokenizer))
        if len(parts) > 1:
            return added(parts, order, self.stored_tokenizer, threads)
        # A mapped file stays unread, so that looking up in it is quick.
        [only] = parts
        trie = only.trie.at_order(order)
        return CountStore(trie, self.stored_tokenizer, only.name, container=only.container)

    def _counted(self, text: AnyCorpus, order: int, threads: int) -> CountTrie:
        needs_sequences = order > 1 and not self.is_tokenizer_chosen
        if self.weights is not None:
            return count_weighted(
                text,
                self.weights,
                self.tokenizer,
                order,
                threads=threads,
                needs_sequences=needs_sequences,
            )
        encoder, pieces, tokens = Encoder(self.tokenizer, text.keep_empty), [], 0
        with stage("Reading", text.size) as advance:
            for piece in encoder.pieces(gathered(text.blocks(advance)), threads):
                pieces.append(piece)
                tokens += len(piece.ids)
                require_room(self.budget, self.counts, order, more=tokens * order * BYTES_TO_MERGE)
        ids, vocab, counts = joined(encoder, pieces, text, VocabularyLimits(), threads)
        if needs_sequences:
            refuse_lone_tokens(text, len(ids), int(counts[EOS_ID]))
        return CountTrie(vocab, count_ngrams(ids, counts, order, threads))


def open_inputs(
    source: Source, tokenizer: Tokenizer | None, threads: int, budget: Budget | None = None
) -> Inputs:
    """Open any files of counts, and settle the tokenizer."""
    text, files = (None, None) if isinstance(source, Counts) else text_and_count_files(source)
    counts = [store_of(source)] if isinstance(source, Counts) else []
    if files is not None:
        allow_partial = isinstance(files, CountFiles)
        counts = open_count_files(files, threads, budget, allow_partial=allow_partial)
    stored = common_tokenizer(counts, tokenizer) if counts else tokenizer or Tokenizer()
    return Inputs(text, counts, stored, budget, bool(counts) or names_kind(tokenizer))
