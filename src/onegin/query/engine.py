"""What lies behind a public model: a backend, its tokenizer, and the file that they came from."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from onegin.errors import InputError
from onegin.query._probability import TokenScorer
from onegin.query._scoring import SentenceScorer
from onegin.query.backend import Backend
from onegin.query.encoder import QueryEncoder
from onegin.query.hints import check_unknown, hint_at_smoothing
from onegin.query.scored import Encoded, Scored
from onegin.storage.container import damaged, reading
from onegin.storage.source import Source
from onegin.storage.stored_text import read_tokenizer, write_native
from onegin.system.arrays import U32
from onegin.system.output import StrPath
from onegin.system.progress import stage
from onegin.system.threads import thread_count
from onegin.text.block import Block, whole_sentences
from onegin.text.ids import OOV_ID
from onegin.text.numbering import warn_of_stray_markers
from onegin.text.read.corpus import AnyCorpus
from onegin.text.read.iterables import IterableCorpus
from onegin.text.tokenize.tokenizer import Tokenizer
from onegin.text.tokenize.web_text import run_together, with_whole_records

Kind = TypeVar("Kind", bound=Backend, covariant=True)
Other = TypeVar("Other", bound=Backend)

_LONG_TEXT_SHARE = 1 / 1000  # A text this large, beside the model's file, reads from all over it.


class Engine(Generic[Kind]):
    def __init__(
        self,
        backend: Kind,
        tokenizer: Tokenizer | None,
        source: Source | None = None,
        *,
        spell: bool | None = None,
    ) -> None:
        self.backend = backend
        self.stored_tokenizer = tokenizer  # None for a file that stores none
        self.source = source
        self.made_from: tuple[str, ...] = ()  # the files of the models or counts behind it
        self._is_sound = False  # as far as is known
        self._verifier: threading.Thread | None = None  # once the text is known to be long
        self._text_bytes = 0  # scored so far, in all calls
        self.encoder: QueryEncoder = backend.encoder_type(
            tokenizer or Tokenizer("ascii-whitespace"), backend.vocab, backend.markers
        )
        self.spell = spell

    @property
    def spell(self) -> bool | None:
        """None where neither the file nor the user has said, which means no."""
        return self.encoder.spell

    @spell.setter
    def spell(self, spell: bool | None) -> None:
        # The scores of a normalising tokenizer are to be CCNet's, which does not spell.
        self.encoder.spell = False if self.encoder.splitter.normalize else spell

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Engine, spell=self.spell), (self.verified(), self.stored_tokenizer)

    def around(self, backend: Other) -> "Engine[Other]":
        """For a model that is made from this one, and reads text as it does."""
        engine = Engine(backend, self.stored_tokenizer, spell=self.spell)
        engine.made_from = self.inputs()
        return engine

    def verified(self) -> Kind:
        """The backend, once all of its file is known to be sound.

        Whatever copies or edits a model starts here, or damage would get a good checksum.
        """
        self.verify_checksum()
        if self.source and self.source.container and not self._is_sound:
            with reading(self.source.name):
                if not self.backend.is_sound():
                    raise damaged(self.source.name, "its arrays disagree")
            self._is_sound = True
        return self.backend

    def verify_checksum(self) -> None:
        """Enough for queries, which survive any structure. Only the first call reads the file."""
        if self.source:
            self.source.verify()

    def require_unchanged(self) -> None:
        """Refuse if the model is mapped from a file that has since been written over."""
        if self.source:
            self.source.require_unchanged()

    def absent_markers(self) -> frozenset[int]:
        """The backend's answer, which reads the file and may come before any text is scored."""
        self.require_unchanged()
        return self.backend.absent_markers()

    def inputs(self, *, rewritten: bool = False) -> tuple[str, ...]:
        """The files that this model came from, which saving it may not replace.

        A native file may be `rewritten` in place, if it then holds all that it did.
        """
        if self.source is None:
            return self.made_from
        stored = self.source.container
        if rewritten and stored and read_tokenizer(stored) in (None, self.stored_tokenizer):
            return self.made_from
        return (*self.made_from, self.source.path)

    def write(self, path: StrPath) -> None:
        """Write the model as a native file of its own kind."""
        backend = self.verified()
        write_native(
            path, backend.kind, backend.parts(), self.stored_tokenizer, spell=bool(self.spell)
        )

    def sentence_scorer(self) -> Callable[[object, bool, bool], float | None]:
        """A compiled way to score one sentence, which answers None for what it cannot take."""
        scorer, splitter = self.backend.scorer, self.encoder.query_splitter
        if scorer is None:
            return lambda sentence, bos, eos: None
        lookup, respell = self.backend.vocab.lookup, self.encoder.respeller.encoded
        speller = self.encoder.speller if self.spell else None
        return SentenceScorer(
            splitter.scanner, lookup, scorer, speller, respell, splitter.normaliser
        ).score

    def token_scorer(self) -> Callable[[object, object, bool], float | None]:
        """A compiled way to one token's probability, which answers None for what it cannot take."""
        scorer = self.backend.scorer
        if scorer is None:
            return lambda token, context, bos: None
        speller = self.encoder.speller if self.spell else None
        return TokenScorer(
            self.encoder,
            scorer,
            self.backend.context_length,
            speller,
            has_short=self.backend.short is not None,
        ).prob

    def spelling(self, tokens: Sequence[str], ids: U32) -> list[float]:
        """For each token, the log10 probability that spelling it takes: 0 unless it is unknown."""
        spelled = [0.0] * len(tokens)
        if self.spell:
            for at in np.flatnonzero(ids == OOV_ID).tolist():
                spelled[at] = self.encoder.speller.log10_prob(tokens[at].encode())
        return spelled

    def scored(
        self,
        corpus: AnyCorpus,
        *,
        bos: bool = True,
        eos: bool = True,
        spell: bool = False,
        streamed: bool = True,
        threads: int | None = None,
    ) -> Iterator[Scored]:
        """The scored blocks in order, and then a warning if the text does not suit the model.

        With `spell`, unknown words are spelled even if the model does not do that by itself.
        A caller that shows nothing before the last block is not `streamed`, and need not wait for
        the file's checksum until then.
        """
        self.expect(corpus)
        if self.encoder.splitter.normalize:
            if isinstance(corpus, IterableCorpus):
                corpus = replace(corpus, join_lines=run_together)
            elif corpus.field:
                corpus = replace(corpus, split="lines")  # `_admitted` joins a record's own lines.
        encode = partial(self.encoder.block, bos=bos, eos=eos, spell=spell or bool(self.spell))
        return self._scored(corpus, encode, thread_count(threads), streamed)

    def _scored(
        self, corpus: AnyCorpus, encode: Callable[[Block], Encoded], threads: int, streamed: bool
    ) -> Iterator[Scored]:
        words = unknown = stray = 0
        impossible = False
        with stage("Scoring", corpus.size) as advance:
            blocks = map(self._admitted, whole_sentences(corpus.blocks(advance)))
            for scored in self.backend.score_blocks(blocks, encode, threads):
                words += int(scored.words.sum())
                unknown += int(scored.oov.sum())
                stray += scored.stray_markers
                impossible |= bool(np.isneginf(scored.log10_prob_as_unk[scored.words > 0]).any())
                if streamed:
                    self._vouch()
                yield scored
        self._vouch()
        warn_of_stray_markers(stray)
        check_unknown(unknown, words)
        if impossible:
            hint_at_smoothing()

    def score_block(self, block: Block, *, spell: bool = False) -> Scored:
        """A block that stands alone: nothing is remembered from before it.

        With `spell`, unknown words are spelled even if the model does not do that by itself.
        """
        encode = partial(self.encoder.block, bos=True, eos=True, spell=spell or bool(self.spell))
        scored = next(self.backend.score_blocks([self._admitted(block)], encode, threads=1))
        self._vouch()
        return scored

    def expect(self, corpus: AnyCorpus) -> None:
        """Get ready to score all of a corpus."""
        self._prepare(corpus.size or 0)

    def _admitted(self, block: Block) -> Block:
        """A stream, or a run of short calls, turns out to be a long text only as it is read."""
        self._text_bytes += len(block.text)
        self._prepare(self._text_bytes)
        if self.encoder.splitter.normalize:
            [block] = whole_sentences([with_whole_records(block)])
        return block

    def _prepare(self, text_bytes: int) -> None:
        self.require_unchanged()
        mapped = self.source.mapped if self.source else None
        if mapped is None or self._verifier or text_bytes < len(mapped.content) * _LONG_TEXT_SHARE:
            return

        def verify() -> None:
            with suppress(InputError):  # `_vouch` raises it, in the caller's thread.
                self.verify_checksum()

        # Beside the reading of the text, which at first leaves the other cores idle.
        mapped.prefer_huge_pages()
        verifier = threading.Thread(target=verify, daemon=True)
        verifier.start()
        self._verifier = verifier

    def _vouch(self) -> None:
        """Comes before each result, so that none is given from a changed or damaged file."""
        self.require_unchanged()
        if self._verifier:
            self._verifier.join()
            self.verify_checksum()
