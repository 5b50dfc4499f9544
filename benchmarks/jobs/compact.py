"""The compact layout, against KenLM's smallest usual model: a quantised, array-compressed trie."""

from benchmarks import commands as run
from benchmarks.agreement import same
from benchmarks.corpus import count_tokens
from benchmarks.measure import in_turn, process
from benchmarks.peers import kenlm_folder
from benchmarks.results import Row
from benchmarks.workspace import Workspace

TRIE = ("-q", "8", "-b", "8", "-a", "255", "trie")


def quantised(space: Workspace) -> list[Row]:
    build = kenlm_folder() / "bin/build_binary", "-T", space.scratch, *TRIE
    trie = space.kept("kenlm.qtrie", lambda path: process(*build, space.kenlm_arpa, path))
    compact = space.scratch / "compact.onegin"
    run.onegin("convert", space.model, compact, "--bits", 8, writes=compact)
    counts = run.model_counts(compact)
    same("n-gram counts", counts, run.arpa_counts(space.kenlm_arpa))

    one, every, theirs = in_turn(
        space.runs,
        lambda: run.evaluate(compact, space.test, "--threads", 1),
        lambda: run.evaluate(compact, space.test),
        lambda: run.query(trie, space.test),
    )
    exact = run.eval_perplexity(run.evaluate(space.model, space.test))
    drift = 100 * abs(run.eval_perplexity(every) / exact - 1)
    our_size, their_size = (path.stat().st_size / sum(counts) for path in (compact, trie))
    peer = f"`{' '.join(TRIE)}`"
    job = f"`--bits 8`: perplexity of {count_tokens(space.test) / 1e6:.2g}M tokens"
    query = f"`query` on {peer}", theirs.seconds
    return [
        Row("`--bits 8`: file size", "bytes an n-gram", our_size, peer, their_size, min_ratio=1),
        Row(f"{job}, one thread", "s", one.seconds, *query, min_ratio=1.5),
        Row(f"{job}, all cores", "s", every.seconds, *query, min_ratio=1.5),
        Row("`--bits 8`: change in perplexity", "%", drift, limit=0.5),
    ]
