"""A sample of held-out text, for a smoothing method to tune on."""

from dataclasses import replace

import numpy as np

from onegin.errors import InputError
from onegin.estimate.counting import sentence_lengths
from onegin.query.encoder import QueryEncoder
from onegin.system.arrays import U32
from onegin.text.ids import OOV_ID, UNK_ID
from onegin.text.read.corpus import AnyCorpus

# A few hundred weights are settled long before this; more text would only slow each round of EM.
MAX_TUNING_TOKENS = 250_000


def sample_sentences(text: AnyCorpus, encoder: QueryEncoder) -> U32:
    """The ids of sentences spread evenly over the text."""
    ids = np.zeros(0, np.uint32)
    seen, stride = 0, 1  # `ids` holds every stride-th of the sentences that were seen
    for block in text.blocks():
        # A line of over a megabyte is taken in its pieces, so that it is never held whole.
        whole = replace(block, text=block.text + b"\n") if block.unfinished else block
        new = encoder.block(whole, bos=True, eos=True).ids
        lengths = sentence_lengths(new)
        used = (lengths > 2) | text.keep_empty
        numbers = seen + used.cumsum(dtype=np.int64) - 1
        seen += int(used.sum())
        ids = np.append(ids, new[(used & (numbers % stride == 0)).repeat(lengths)])
        while len(ids) > MAX_TUNING_TOKENS and seen > stride:
            lengths = sentence_lengths(ids)
            ids = ids[(np.arange(len(lengths)) % 2 == 0).repeat(lengths)]
            stride *= 2
    if not seen:
        raise InputError(f"{text.name}: holds no text to tune on. Give some held-out sentences.")
    ids[ids == OOV_ID] = UNK_ID
    return ids[:MAX_TUNING_TOKENS]
