"""One chart of every row in which Onegin meets another tool, won or lost."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.results import Section, figure

WON, LOST, INK = "#3b7dbf", "#c0392b", "#222222"
# Longer bars are cut off here. A scale that held them would shrink the losses to nothing.
HIGHEST = 30


def draw(sections: list[Section], path: Path) -> None:
    lines: list[tuple[str, float | None, str]] = []  # A heading has no ratio and no peer.
    for section in sections:
        rows = [row for each in section.results for row in each.rows if row.rival and row.ratio]
        if rows:
            lines.append((section.heading, None, ""))
            lines += [(row.job, row.ratio, row.peer) for row in rows]
    if not lines:
        path.unlink(missing_ok=True)
        return

    chart = Figure(figsize=(12, 0.8 + 0.22 * len(lines)), layout="constrained")
    axes = chart.subplots()
    axes.set_yticks(range(len(lines)), [name.replace("`", "") for name, _, _ in lines], size=9)
    margin = axes.get_yaxis_transform()
    for place, label in enumerate(axes.get_yticklabels()):
        _, ratio, peer = lines[place]
        if ratio is None:
            label.set_fontweight("bold")
            continue
        bar_colour, ink = (LOST, LOST) if ratio < 1 else (WON, INK)
        # On a log scale bars need a floor: they start at 1, where the sides are level.
        axes.barh(place, ratio - 1, left=1, height=0.7, color=bar_colour)
        label.set_color(ink)
        note = f"{figure(ratio)}×  {peer.replace('`', '')}"
        axes.text(1.02, place, note, color=ink, size=9, va="center", transform=margin)
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xlim(0.8 * min(1, *(ratio for _, ratio, _ in lines if ratio)), HIGHEST)
    axes.set_ylim(len(lines) - 0.5, -0.5)
    axes.set_xlabel(f"the peer's cost over Onegin's, cut off at {HIGHEST}×; red is a loss")
    axes.xaxis.set_major_formatter("{x:,g}×")
    axes.tick_params(which="minor", labelbottom=False)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "left", "right"]].set_visible(False)
    save_svg(chart, path)


def save_svg(chart: Figure, path: Path) -> None:
    # Without a date or random ids, the same figures give the same file.
    with rc_context({"svg.hashsalt": "onegin", "svg.fonttype": "none"}):
        chart.savefig(path, metadata={"Date": None})
