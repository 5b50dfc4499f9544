"""`word_classes`: the clustering of a corpus, for use on its own."""

from onegin.errors import whole_number
from onegin.kinds.ensemble.clustering import MAX_CLASSES, RESERVED, cluster
from onegin.system.output import StrPath
from onegin.system.threads import thread_count
from onegin.text.ids import EOS_ID
from onegin.text.numbering import Encoder, joined, names_kind, refuse_lone_tokens
from onegin.text.read.corpus import CorpusLike, as_corpus
from onegin.text.tokenize.tokenizer import Tokenizer, as_tokenizer
from onegin.text.vocabulary_limits import VocabularyLimits


def word_classes(
    corpus: CorpusLike,
    classes: int = 100,
    *,
    tokenizer: Tokenizer | StrPath | None = None,
    min_count: int = 1,
) -> dict[str, int]:
    """Sort a corpus's words into classes of words that have the same neighbours.

    Gives each word's class, numbered from 0, with the commonest words first.

    Args:
        classes: How many to find. There are fewer only if there are fewer words.
        tokenizer: A `Tokenizer` or its kind. The default is "whitespace".
        min_count: Rarer words are left out.

    >>> onegin.word_classes(["a cat", "a dog", "the cat", "the dog"], 2)
    {'a': 0, 'cat': 1, 'dog': 1, 'the': 0}
    """
    classes = whole_number("classes", classes, 1, MAX_CLASSES)
    text, threads = as_corpus(corpus), thread_count(None)
    chosen = as_tokenizer("whitespace" if tokenizer is None else tokenizer)
    limits = VocabularyLimits.checked(min_count, None, None, chosen, text)
    encoder = Encoder(chosen, text.keep_empty)
    pieces = list(encoder.pieces(text.blocks(), threads))
    ids, vocab, counts = joined(encoder, pieces, text, limits, threads)
    if not names_kind(None if tokenizer is None else chosen):
        refuse_lone_tokens(text, len(ids), int(counts[EOS_ID]))
    class_of = cluster(ids, len(vocab), RESERVED + classes)[RESERVED:] - RESERVED
    return dict(zip(vocab[RESERVED:], class_of.tolist(), strict=True))
