"""An index of a whole corpus: phrases of any length, and a model with no fixed order."""

from contextlib import suppress
from functools import cached_property
from itertools import islice

from onegin.errors import InputError, warn, whole_number
from onegin.kinds.index._search import PhraseCounter
from onegin.kinds.index.anchors import AnchorFinder
from onegin.kinds.index.habits import Habits
from onegin.kinds.index.imitation import MAX_TOKENS, Imitator, Request, UnmetLimitsError
from onegin.kinds.index.overlaps import Overlap, OverlapFinder
from onegin.kinds.index.passages import Passage, passages
from onegin.kinds.index.suffix_backend import SuffixBackend
from onegin.kinds.index.suffix_sorting import build
from onegin.query.encoder import Text
from onegin.query.engine import Engine
from onegin.query.language_model import LanguageModel
from onegin.system.arrays import U32
from onegin.system.output import StrPath
from onegin.system.progress import shown
from onegin.system.threads import thread_count
from onegin.text.ids import BOS, EOS
from onegin.text.numbering import names_kind, require_text
from onegin.text.read.authors_text import authors_sentences, authors_tokenizer
from onegin.text.read.corpus import CorpusLike, as_corpus, as_rows
from onegin.text.tokenize.tokenizer import Tokenizer, as_tokenizer


class Index(LanguageModel):
    """Every phrase of a corpus. Get one from `index`, `author` or `load`.

    As a model, it predicts from the longest suffix of the context that the corpus holds, smoothed
    through the shorter ones. A phrase is a `str` or a sequence of tokens. It lies within one
    sentence, and may begin with `<s>` or end with `</s>`.
    """

    _backend: SuffixBackend
    _engine: Engine[SuffixBackend]

    def __init__(self, engine: Engine[SuffixBackend]) -> None:
        super().__init__(engine)
        splitter = engine.encoder.splitter
        self._counter: PhraseCounter | None = None
        if splitter.gives_words:
            self._counter = PhraseCounter(
                splitter.scanner,
                self._backend.vocab.lookup,
                self._backend.suffixes,
                splitter.normaliser,
            )

    def count(self, phrase: Text) -> int:
        """How often the corpus has the phrase, overlaps included.

        >>> onegin.index(["the cat sat", "the cat ran"]).count("the cat")
        2
        """
        times = self._counter.count(phrase) if self._counter else None
        return self._backend.count(self._phrase(phrase)) if times is None else times

    def find(self, phrase: Text, limit: int | None = 10) -> list[Passage]:
        """The first sentences that hold the phrase; with a `limit` of None, all of them.

        >>> onegin.index(["the cat sat", "the cat ran"]).find("cat ran")
        [Passage(text='the cat ran', source='', line=2)]
        """
        limit = None if limit is None else min(whole_number("limit", limit, 0), 2**32)
        rows = self._backend.suffixes.rows(self._phrase(phrase))
        return list(islice(passages(self._backend.layout, self.tokenizer, *rows), limit))

    def overlap(self, corpus: CorpusLike, *, n: int = 13) -> list[Overlap]:
        """For each document, what it shares with the index in runs of `n` tokens or more.

        A document is a string, a record, a line of plain text, or a file of wrapped prose. A run
        may cross line breaks, both in the document and in the indexed text.

        >>> onegin.index(["to be or not to be"]).overlap(["be or\\nnot quite"], n=3)
        [Overlap(share=0.75, longest=3, passage='be or not')]
        """
        return list(OverlapFinder(self._engine, n).in_corpus(as_rows(corpus)))

    def imitate(
        self,
        count: int = 1,
        prompt: Text = "",
        *,
        order: int | None = 3,
        seed: int | None = None,
        contains: Text | None = None,
        ends_with: Text | None = None,
        min_tokens: int = 0,
        max_chars: int | None = None,
        original: bool = True,
    ) -> list[str]:
        """Different, whole sentences, made only of n-grams of this `order` that the corpus has.

        Each begins with `prompt`, and pairs its quotation marks and brackets. If `original`, it
        copies no run of more than 70% of its words, or of more than 15. If the limits cannot be
        met, an `InputError` says which failed. An `order` of None is 3, or 2 with a warning if 3
        gives too little.

        >>> lines = ["my old cat sat on the mat", "a big dog sat on his new bed"]
        >>> onegin.index(lines).imitate(contains="cat")
        ['my old cat sat on his new bed']
        """
        count = whole_number("count", count, 0)
        seed = None if seed is None else whole_number("seed", seed, 0)

        def at_order(n: int) -> list[str]:
            finder = AnchorFinder(self._engine, n)
            anchors = [finder.start(prompt)]
            if contains is not None:
                anchors.append(finder.middle(contains))
            if ends_with is not None:
                anchors.append(finder.end(ends_with))
            request = Request(
                order=n,
                anchors=anchors,
                min_tokens=whole_number("min_tokens", min_tokens, 0, MAX_TOKENS),
                max_chars=None if max_chars is None else whole_number("max_chars", max_chars, 1),
                original=bool(original),
            )
            return Imitator(self._engine, self._habits, request, seed).sentences(count)

        if order is not None:
            return at_order(whole_number("order", order, 2, MAX_TOKENS))
        with suppress(UnmetLimitsError):
            return at_order(3)
        sentences = at_order(2)
        warn("order 3 gave too little, so this is order 2.")
        return sentences

    @cached_property
    def _habits(self) -> Habits:
        return Habits(self._backend.layout, self.tokenizer)

    def _phrase(self, phrase: Text) -> U32:
        tokens = self._encoder.tokens(phrase, whole=False)
        if isinstance(phrase, str) and tokens[:1] == [BOS]:
            # As a fragment, characters and subwords lose all that precedes the last <s>.
            whole = self._encoder.tokens(phrase, whole=True)
            tokens = whole if BOS in whole[1:] or EOS in whole[:-1] else tokens
        if not tokens:
            raise InputError("the phrase has no tokens. Give at least one to look for.")
        return self._encoder.ids(tokens)

    def __repr__(self) -> str:
        return f"<Index of {self._backend.describe()['tokens']:,} tokens>"


def index(
    corpus: CorpusLike,
    *,
    tokenizer: Tokenizer | StrPath | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Index:
    """Index a path, a `read(...)`, or any iterable of sentences.

    Args:
        tokenizer: A `Tokenizer` or its kind. The default is "whitespace".
        threads: The default is every core that this process may use.
        progress: Show a progress bar, if standard error is a terminal.

    >>> onegin.index(["the cat sat", "the cat ran"])
    <Index of 8 tokens>
    """
    chosen = as_tokenizer("whitespace" if tokenizer is None else tokenizer)
    needs_sequences = tokenizer is None or not names_kind(chosen)
    with shown(progress):
        layout = build(as_corpus(corpus), chosen, thread_count(threads), needs_sequences)
    return Index(Engine(SuffixBackend(layout), chosen, spell=True))


def author(corpus: CorpusLike, *, tokenizer: Tokenizer | StrPath | None = None) -> Index:
    r"""Index only what an author wrote, ready to `imitate`. It takes all that `index` takes.

    Text loses Project Gutenberg's licence, and WhatsApp's dates and senders. Prose is split into
    sentences, without the dashes between them or the marks of _italics_. An open file or a list
    of strings is read as the lines of a file are. The default `tokenizer` is "whitespace", but
    "chars" for a list of names or a script without spaces.

    >>> from pathlib import Path
    >>> _ = Path("chat.txt").write_text(
    ...     "1/31/23, 21:56 - Ann: my old cat sat on the mat\n"
    ...     "1/31/23, 21:57 - Bo: a big dog sat on his new bed"
    ... )
    >>> onegin.author("chat.txt").imitate(contains="cat")
    ['my old cat sat on his new bed']
    """
    chosen = None if tokenizer is None else as_tokenizer(tokenizer)
    source = as_corpus(corpus)
    sentences = authors_sentences(source)
    require_text(source, len(sentences))
    return index(sentences, tokenizer=authors_tokenizer(sentences, chosen))
