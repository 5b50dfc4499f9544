"""The public decoder."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self

from numpy.typing import ArrayLike

from onegin.decoding._beam import BeamSearch
from onegin.decoding.beam_limits import USUAL_BEAM, BeamLimits
from onegin.decoding.dictionary import (
    MAX_WEIGHT,
    Dictionary,
    HotwordSource,
    WordSource,
    checked_weight,
    lexicon_words,
)
from onegin.decoding.emissions import log_probs_of
from onegin.decoding.labels import Labels, LabelSource
from onegin.decoding.saved_folder import read_saved
from onegin.decoding.transcript import Transcript, Word
from onegin.decoding.weight_search import USUAL_ALPHA, USUAL_BETA, best_weights, checked_references
from onegin.decoding.word_errors import errors_of_each
from onegin.errors import InputError, InputTypeError, real_number
from onegin.kinds.loading import as_ngram_model
from onegin.query.language_model import LanguageModel, engine_of
from onegin.system.output import path_name
from onegin.system.threads import in_order, thread_count


class Decoder:
    """Turns the output of a CTC speech model into text, with the help of an n-gram model.

    `labels` names the output's columns. `alpha` weighs the model's natural log probability, and
    `beta` is added for each word. Without a model neither counts. A `lexicon` allows only its
    words. Labels and words are matched whatever their case, unless both have both cases.

    >>> decoder = onegin.Decoder(["<pad>", "a", "b"])
    >>> decoder.decode([[0, 9, 0], [9, 0, 0], [0, 0, 9]])[0].text
    'ab'
    """

    def __init__(
        self,
        labels: LabelSource,
        model: LanguageModel | str | os.PathLike[str] | None = None,
        *,
        blank: str | int | None = None,
        alpha: float = USUAL_ALPHA,
        beta: float = USUAL_BETA,
        lexicon: WordSource | None = None,
    ) -> None:
        self._weigh(alpha, beta)
        self._labels = Labels.of(labels, blank)
        self._model = None if model is None else as_ngram_model(model, "guide a decoder")
        words = None if lexicon is None else lexicon_words(lexicon)
        self._dictionary = Dictionary(self._labels, self._model, words)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """The labels, model and weights in a folder that pyctcdecode or Transformers saved."""
        saved = read_saved(Path(path_name(folder)))
        return cls(saved.labels, saved.model, alpha=saved.alpha, beta=saved.beta)

    @property
    def alpha(self) -> float:
        """The weight of the language model."""
        return self._alpha

    @property
    def beta(self) -> float:
        """What each word adds to the score."""
        return self._beta

    def __repr__(self) -> str:
        return f"<Decoder of {len(self._labels):,} labels, alpha={self.alpha}, beta={self.beta}>"

    def with_weights(self, *, alpha: float, beta: float) -> Self:
        """This decoder with other weights. It shares all the rest, so it takes no time.

        >>> decoder.with_weights(alpha=0.8, beta=1).alpha
        0.8
        """
        other = copy.copy(self)
        other._weigh(alpha, beta)  # noqa: SLF001
        return other

    def decode(
        self,
        log_probs: ArrayLike,
        *,
        beam: int = USUAL_BEAM,
        top: int = 1,
        hotwords: HotwordSource = (),
    ) -> list[Transcript]:
        """Up to `top` transcripts of one recording, best first, from its frames × labels scores.

        `hotwords` are words or phrases, each of which adds 10 to the score wherever it is
        written, or a mapping from them to what they add.

        >>> decoder.decode([[0, 0.6, 0.4]], hotwords=["b"])[0].text
        'b'
        """
        return self._searcher(beam, top, hotwords)(log_probs)

    def decode_many(
        self,
        arrays: Iterable[ArrayLike],
        *,
        beam: int = USUAL_BEAM,
        top: int = 1,
        hotwords: HotwordSource = (),
        threads: int | None = None,
    ) -> list[list[Transcript]]:
        """`decode` for each recording, in order, on every core unless `threads` says otherwise.

        >>> [found[0].text for found in decoder.decode_many([[[0, 1, 0]], [[0, 0, 1]]])]
        ['a', 'b']
        """
        if not isinstance(arrays, Iterable):
            raise InputTypeError(f"expected a list of arrays, not {type(arrays).__name__}.")
        if isinstance(arrays, Mapping):  # such as what numpy.load gives for an .npz file
            raise InputTypeError("expected a list of arrays, not a mapping. Give its `values()`.")
        search = self._searcher(beam, top, hotwords)

        def search_numbered(numbered: tuple[int, ArrayLike]) -> list[Transcript]:
            try:
                return search(numbered[1])
            except (InputError, InputTypeError) as error:
                raise type(error)(f"array {numbered[0]}: {error}") from error

        return list(in_order(search_numbered, enumerate(arrays), thread_count(threads)))

    def tune(
        self,
        arrays: Iterable[ArrayLike],
        references: Iterable[str],
        *,
        beam: int = USUAL_BEAM,
        hotwords: HotwordSource = (),
        threads: int | None = None,
    ) -> Self:
        """A decoder with the weights that make the fewest word errors on these recordings.

        `references` has the words that were said in each. Their case is ignored. Of weights that
        are too close to tell apart, it takes those nearest to this decoder's.

        >>> model = onegin.train(["b"], 2, smoothing="witten-bell")
        >>> deaf = onegin.Decoder(["<pad>", "a", "b"], model, alpha=0)
        >>> heard = [[0, 0.6, 0.4]]
        >>> deaf.decode(heard)[0].text, deaf.tune([heard], ["b"]).decode(heard)[0].text
        ('a', 'b')
        """
        if self._model is None:
            raise InputError("this decoder has no language model, so it has no weights to tune.")
        # Each is decoded many times, so an iterator must be kept.
        arrays = list(arrays) if isinstance(arrays, Iterator) else arrays
        hotwords = list(hotwords) if isinstance(hotwords, Iterator) else hotwords

        def heard_by(decoder: Decoder) -> list[str]:
            results = decoder.decode_many(arrays, beam=beam, hotwords=hotwords, threads=threads)
            return [found[0].text if found else "" for found in results]

        said = checked_references(references, len(heard_by(self)))

        def errors_with(alpha: float, beta: float) -> list[int]:
            return errors_of_each(heard_by(self.with_weights(alpha=alpha, beta=beta)), said)

        alpha, beta = best_weights(errors_with, (self.alpha, self.beta))
        return self.with_weights(alpha=alpha, beta=beta)

    def _weigh(self, alpha: float, beta: float) -> None:
        wanted = f"from 0 to {MAX_WEIGHT:,.0f}"
        self._alpha = real_number("alpha", alpha, wanted, lambda value: 0 <= value <= MAX_WEIGHT)
        self._beta = checked_weight("beta", beta)

    def _searcher(
        self, beam: int, top: int, hotwords: HotwordSource
    ) -> Callable[[ArrayLike], list[Transcript]]:
        limits = BeamLimits.of(beam, top, has_lexicon=self._dictionary.is_closed)
        automaton = self._dictionary.hotwords(hotwords)
        # beta makes up for what a model charges for each word, so it goes with the model.
        beta = 0.0 if self._model is None else self.beta

        def search(array: ArrayLike) -> list[Transcript]:
            log_probs = log_probs_of(array, len(self._labels))
            if self._model is not None:
                engine_of(self._model).require_unchanged()
            wording = self._dictionary.wording
            found = BeamSearch(
                wording, automaton, log_probs, alpha=self.alpha, beta=beta, limits=limits
            ).run(top)
            return [
                Transcript(text, score, acoustic, lm, tuple(map(Word._make, words)))
                for text, score, acoustic, lm, words in found
            ]

        return search
