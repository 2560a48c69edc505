"""A map of a gallery, on which similar pages lie close together."""

import os
from pathlib import Path

import numpy as np

from fragwi.encoding.vlad import unit
from fragwi.gallery.grouping import Grouping
from fragwi.matching.reranking import nearest_pages
from fragwi.reporting.figures import PLOT, save_figure

MOST_PAGES = 20_000
_NUMBERED_GROUPS = 150
_PERPLEXITY = 15


def write_group_map(grouping: Grouping, path: str | os.PathLike[str]) -> None:
    """Draw a t-SNE map to a PNG, SVG or PDF file; of a sample, above 20,000 pages."""
    from matplotlib import colormaps
    from matplotlib.figure import Figure

    PLOT.check(path)
    total = len(grouping.groups)
    rows = np.sort(np.random.default_rng(0).permutation(total)[:MOST_PAGES])
    places, groups = map_places(unit(grouping.vectors[rows])), grouping.groups[rows]
    alone = grouping.sizes[groups - 1] == 1
    figure = Figure((12, 12), layout="constrained")
    axes = figure.add_subplot(xticks=[], yticks=[])
    size = float(np.clip(20_000 / len(rows), 3, 120))
    axes.scatter(places[alone, 0], places[alone, 1], s=size, c="0.6", marker="x", linewidths=0.7)
    colours = colormaps["tab20"]((groups[~alone] - 1) * 2 % 19)
    axes.scatter(places[~alone, 0], places[~alone, 1], s=size, c=colours, linewidths=0)
    for group in np.unique(groups[~alone])[:_NUMBERED_GROUPS]:
        own = places[groups == group]
        middle = own[np.abs(own - np.median(own, axis=0)).sum(axis=1).argmin()]
        axes.annotate(str(group), middle, (4, 4), textcoords="offset points", fontsize=8)
    drawn = f"{total:,} pages" if len(rows) == total else f"{len(rows):,} of {total:,} pages"
    axes.set_title(f"{drawn} in {len(grouping.sizes):,} groups")
    axes.set_xlabel(
        "Numbers mark the largest groups; colours repeat; a cross is a page that is alone. "
        "Only short distances mean anything."
    )
    save_figure(figure, Path(path))


def map_places(vectors: np.ndarray) -> np.ndarray:
    """[n, 2] by t-SNE, which needs only the nearest neighbours of each unit vector."""
    from scipy.sparse import csr_array
    from sklearn.manifold import TSNE

    if (count := len(vectors)) < 3:
        return np.eye(count, 2)
    nearest, cosines = nearest_pages(vectors, 3 * _PERPLEXITY + 1)
    # scikit-learn expects every page to be its own first neighbour.
    nearest = np.column_stack([np.arange(count), nearest])
    distances = np.column_stack([np.zeros(count), np.sqrt(np.maximum(2 - 2 * cosines, 0))])
    starts = np.arange(count + 1) * nearest.shape[1]
    graph = csr_array((distances.ravel(), nearest.ravel(), starts), shape=(count, count))
    perplexity = min(_PERPLEXITY, max((count - 2) / 3, 1))
    method = TSNE(
        perplexity=perplexity, metric="precomputed", init="random", max_iter=600, random_state=0
    )
    return method.fit_transform(graph)
