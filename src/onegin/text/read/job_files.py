"""The files behind the arguments of a job, which its output may not replace."""

import os
from io import IOBase

from onegin.text.read.corpus import FILES, Corpus, FileCorpus, as_files
from onegin.text.read.iterables import IterableCorpus
from onegin.text.tokenize.tokenizer import Tokenizer, splitter_of


def files_of(*arguments: object) -> list[str]:
    """Those of corpora, paths, open files, tokenizers, and lists of these. Nothing is used up."""
    files: list[str] = []
    for each in arguments:
        if isinstance(each, Corpus | FileCorpus):
            files += as_files(each).files
        elif isinstance(each, IterableCorpus):
            files += files_of(each.items)
        elif isinstance(each, Tokenizer):
            files += files_of(splitter_of(each).file)
        elif isinstance(each, str | os.PathLike):
            files.append(os.fsdecode(each))
        elif isinstance(each, IOBase):
            files += files_of(getattr(each, "name", None))
        elif isinstance(each, list | tuple | set):
            # A string in a list is a sentence. Types are tried first, as there may be millions.
            kinds = {kind for kind in set(map(type, each)) if issubclass(kind, FILES)}
            if kinds:
                files += files_of(*(item for item in each if type(item) in kinds))
    return files
