"""One chart of the rows where Onegin is meant to beat a peer."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.results import Row, figure


def draw(rows: list[Row], path: Path) -> None:
    races = [
        (f"{row.job}\nagainst {row.peer}".replace("`", ""), row.ratio, row.min_ratio)
        for row in rows
        if row.ratio and row.min_ratio and row.min_ratio >= 1
    ]
    if not races:
        path.unlink(missing_ok=True)
        return
    labels, ratios, targets = zip(*races, strict=True)
    chart = Figure(figsize=(10, 1.2 + 0.5 * len(races)), layout="constrained")
    axes = chart.subplots()
    # On a log scale bars need a floor: they start at 1, where the sides are level.
    axes.barh(labels, [ratio - 1 for ratio in ratios], left=1, height=0.6, color="#3b7dbf")
    axes.scatter(targets, labels, marker="|", s=350, color="#222222", label="target", zorder=3)
    for place, ratio in enumerate(ratios):
        axes.text(
            1.01, place, f"{figure(ratio)}×", va="center", transform=axes.get_yaxis_transform()
        )
    axes.set_xscale("log")
    axes.set_xlim(min(1, *ratios), 1.2 * max(*ratios, *targets))
    axes.set_xlabel("times as fast as the peer (log scale)")
    axes.xaxis.set_major_formatter("{x:,g}×")
    axes.tick_params(which="minor", labelbottom=False)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    chart.legend(loc="outside lower left", frameon=False, markerscale=0.6)
    # Without a date or random ids, the same figures give the same file.
    with rc_context({"svg.hashsalt": "onegin", "svg.fonttype": "none"}):
        chart.savefig(path, metadata={"Date": None})
