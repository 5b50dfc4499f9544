"""Opening files of counts, in either format, within the memory budget."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from onegin.errors import InputError
from onegin.exchange.srilm_counts import CountList, read_srilm_counts
from onegin.storage import container, stored_text
from onegin.storage.opening import open_stored
from onegin.text.ids import MAX_ORDER
from onegin.text.read.corpus import FileCorpus
from onegin.text.read.files import size_on_disk
from onegin.text.read.lines import line_blocks
from onegin.training import counts_file
from onegin.training.budget import Budget, bytes_for_words
from onegin.training.count_store import CountStore, common_tokenizer

# The peak for each n-gram, with the counts themselves.
_BYTES_TO_ESTIMATE = 32
BYTES_TO_MERGE = 64


def require_room(
    budget: Budget | None,
    counts: Sequence[CountStore],
    order: int,
    *,
    merges: bool = True,
    more: int = 0,
) -> None:
    """Refuse unless the budget holds the work on these counts, and `more` bytes."""
    if budget is not None:
        ngrams = sum(sum(part.trie.sizes[:order]) for part in counts)
        words = bytes_for_words(sum(len(part.trie.vocab) for part in counts), text_bytes=0)
        budget.require(
            (BYTES_TO_MERGE if merges else _BYTES_TO_ESTIMATE) * ngrams + words + more,
            "training from these counts",
            ", or train on the text: only that can spill to disk",
        )


def open_count_files(
    files: FileCorpus, threads: int, budget: Budget | None, *, allow_partial: bool
) -> list[CountStore]:
    stores: list[CountStore] = []
    lists: list[CountList] = []
    row_bytes = [0]  # of each file so far; the last is the one being read

    def require_room_for_rows(sizes: list[int]) -> None:
        row_bytes[-1] = sum(size * (BYTES_TO_MERGE + 4 * k) for k, size in enumerate(sizes, 1))
        require_room(budget, stores, MAX_ORDER, more=sum(row_bytes))

    for path in files.files:
        opened = _open_counts(path, files, require_room_for_rows)
        if isinstance(opened, CountStore):
            stores.append(_read_from(opened, (path,), files))
        else:
            lists.append(opened)
            row_bytes.append(0)
    for listed in _with_orders_joined(lists):
        trie = listed.trie(threads, allow_partial)
        size = sum(size_on_disk(path) or 0 for path in listed.paths) or None
        store = CountStore(trie, listed.tokenizer, listed.name, "srilm", size)
        stores.append(_read_from(store, listed.paths, files))
    return stores


def _read_from(store: CountStore, paths: tuple[str, ...], files: FileCorpus) -> CountStore:
    own = tuple(os.path.realpath(path) for path in paths if size_on_disk(path))
    # A folder may hold the last run's output, which must not be added to again.
    if len(paths) == 1 and paths[0] in files.named:
        return replace(store, whole_files=own)
    return replace(store, made_from=own)


def _with_orders_joined(lists: list[CountList]) -> list[CountList]:
    """Files that each hold only some of the orders are the parts of one list.

    Added up as lists of their own, each would first fill in its lower orders, and so repeat them.
    """
    top = max((max(listed.pieces) for listed in lists), default=0)
    parts = [listed for listed in lists if len(listed.pieces) < top]
    if len(parts) < 2 or all(1 in listed.pieces for listed in parts):
        return lists
    whole = CountList(f"{parts[0].name} and the other orders' files")
    whole.tokenizer = common_tokenizer(parts, None)
    for listed in parts:
        whole.absorb(listed)
    return [*(listed for listed in lists if len(listed.pieces) == top), whole]


def _open_counts(
    path: str, options: FileCorpus, check_sizes: Callable[[list[int]], None]
) -> CountStore | CountList:
    with open_stored(path) as (source, stream):
        name, size = source.name, source.size
        if source.container:
            return _native(source.container, size)
        assert not isinstance(stream, np.ndarray)
        blocks = line_blocks(stream, name, options.encoding, options.errors)
        return replace(read_srilm_counts(blocks, name, check_sizes), paths=(path,))


def _native(stored: container.Container, size: int | None) -> CountStore:
    if stored.kind != counts_file.KIND:
        raise InputError(
            f"{stored.name}: this is a model, and a model keeps no counts. Open it with "
            "onegin.load, or count its text."
        )
    with container.reading(stored.name):
        trie, tokenizer = counts_file.read_counts(stored), stored_text.read_tokenizer(stored)
    return CountStore(trie, tokenizer, stored.name, "onegin", size, stored)
