"""Every command, grouped by job as `onegin --help` lists them.

The list is apart from the commands, so that printing it imports none of them, and running one
imports only that one.
"""

from typing import NamedTuple


class Entry(NamedTuple):
    module: str  # in `onegin.cli`
    summary: str  # short enough to follow the longest name on a line of 80 columns


GROUPS = {
    "Learn and teach": {
        "demo": Entry("demo", "Take a guided run, which needs no data."),
        "count": Entry("count", "Count the n-grams of a text."),
        "predict": Entry("generate", "List the likeliest next tokens."),
        "transitions": Entry("transitions", "Print or plot the transition matrix."),
        "sweep": Entry("sweep", "Compare orders and smoothing methods."),
        "serve": Entry("serve", "Look inside models on a web page."),
    },
    "Imitate": {
        "imitate": Entry("imitate", "Write new sentences in the manner of a text."),
        "generate": Entry("generate", "Sample sentences from a model."),
        "complete": Entry("generate", "List the likeliest ways to finish a sentence."),
    },
    "Measure surprisal": {
        "surprisal": Entry("surprisal", "Add each word's surprisal to a table of stimuli."),
        "explain": Entry("explain", "Show each token's surprisal, and where it came from."),
    },
    "Classify and correct": {
        "classify": Entry("classify", "Name the language, author or topic of each text."),
        "choose": Entry("choose", "Find the likeliest of the alternatives in a text."),
    },
    "Decode speech": {"decode": Entry("decode", "Turn a speech model's output into text.")},
    "Curate data": {
        "filter": Entry("filter", "Keep the documents that a model finds likely."),
        "index": Entry("index", "Index every phrase of a text."),
        "find": Entry("index", "Print the sentences of an index that hold a phrase."),
        "overlap": Entry("overlap", "Find the documents that quote a test set."),
    },
    "Train and test a model": {
        "train": Entry("train", "Train a model on text or counts."),
        "ensemble": Entry("ensemble", "Train a slower, better model with word classes."),
        "eval": Entry("score", "Measure a model's perplexity on a text."),
        "score": Entry("score", "Print the log10 probability of each line."),
        "info": Entry("info_convert", "Describe a model or a file of counts."),
    },
    "Change a model": {
        "convert": Entry("info_convert", "Write a model in another format, or cut it down."),
        "mix": Entry("edit", "Interpolate several models into one."),
        "prune": Entry("edit", "Shrink a model by dropping the n-grams that matter least."),
        "adapt": Entry("adapt", "Give a model a memory of the document that it is reading."),
    },
    "Stand in for KenLM and SRILM": {
        "lmplz": Entry("lmplz_command", "Estimate an ARPA model, as KenLM's lmplz does."),
        "build_binary": Entry("kenlm_programs", "Write a binary, as KenLM's build_binary does."),
        "query": Entry("kenlm_programs", "Score lines of text, as KenLM's query does."),
        "filter_lm": Entry("kenlm_programs", "Cut a model's vocabulary, as KenLM's filter does."),
        "kenlm-launchers": Entry("kenlm_programs", "Write programs that have KenLM's names."),
        "srilm": Entry("srilm_programs", "Estimate, score and mix, as SRILM's programs do."),
    },
}
COMMANDS = {name: entry for group in GROUPS.values() for name, entry in group.items()}
