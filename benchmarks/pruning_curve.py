"""Plots size against perplexity for entropy pruning and for count cut-offs."""

from pathlib import Path

import click
from matplotlib.figure import Figure

import onegin
from benchmarks.chart import save_svg

CUTOFFS = ([0, 0, 0, 1], [0, 0, 1], [0, 1], [0, 2], [0, 4], [0, 9], [0, 19])
Curve = list[tuple[int, float]]


def curves(train: Path, test: Path, order: int) -> dict[str, Curve]:
    """Every curve has the sizes that the cut-offs give, and starts at the whole model."""

    def point(model: onegin.Model) -> tuple[int, float]:
        return sum(model.info()["ngrams"]), model.evaluate(test).perplexity

    def pruned(model: onegin.Model, context_prob: str) -> Curve:
        return [point(model.prune(size=size, context_prob=context_prob)) for size, _ in cut]

    cutoffs = [[], *(counts for counts in CUTOFFS if len(counts) <= order)]
    cut = [point(onegin.train(train, order, prune=counts)) for counts in cutoffs]
    kneser_ney, katz = onegin.train(train, order), onegin.train(train, order, smoothing="katz")
    return {
        "Kneser-Ney, count cut-offs": cut,
        "Kneser-Ney, entropy, chain-rule": pruned(kneser_ney, "chain-rule"),
        "Kneser-Ney, entropy, stationary": pruned(kneser_ney, "stationary"),
        "Katz, entropy, chain-rule": pruned(katz, "chain-rule"),
        "Katz, entropy, stationary": pruned(katz, "stationary"),
    }


def draw(results: dict[str, Curve], path: Path) -> None:
    chart = Figure(figsize=(7.5, 4.5), layout="constrained")
    axes = chart.subplots()
    styles = [("#c0504d", "s-"), ("#3b7dbf", "o--"), ("#3b7dbf", "o-"), ("#888888", "^--")]
    # Katz's two curves lie on each other, so the last is left to the table.
    for (label, curve), (color, style) in zip(results.items(), styles, strict=False):
        axes.plot(*zip(*curve, strict=True), style, color=color, label=label, markersize=4)
    axes.set(xscale="log", xlabel="n-grams (log scale)", ylabel="test perplexity")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    save_svg(chart, path)


@click.command()
@click.argument("train", type=click.Path(exists=True, path_type=Path))
@click.argument("test", type=click.Path(exists=True, path_type=Path))
@click.option("-n", "--order", default=5, type=click.IntRange(2), help="The models' order (5).")
@click.option("-o", "--output", default="docs/pruning.svg", type=click.Path(path_type=Path))
def main(train: Path, test: Path, order: int, output: Path) -> None:
    """Train on TRAIN, shrink in each way, and print and plot the perplexity on TEST."""
    results = curves(train, test, order)
    draw(results, output)
    click.echo(f"| n-grams | {' | '.join(results)} |\n|{' --- |' * (1 + len(results))}")
    for row in zip(*results.values(), strict=True):
        click.echo(f"| {row[0][0]:,} | {' | '.join(f'{ppl:.1f}' for _, ppl in row)} |")


if __name__ == "__main__":
    main()
