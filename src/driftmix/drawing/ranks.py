"""The critical-difference diagram."""

from matplotlib.axes import Axes

from driftmix.drawing.style import BLUE
from driftmix.ranking import RankTest


def plot_critical_difference(test: RankTest, ax: Axes) -> Axes:
    """Mean ranks, best on the left. A bar joins methods that Nemenyi's test cannot tell apart."""
    n, groups = len(test.ranks), test.groups
    first_label, on_left = -0.6 - 0.4 * max(len(groups), 1), (n + 1) // 2
    for position, (method, rank) in enumerate(test.ranks.items()):
        left = position < on_left
        y = first_label - (position if left else n - 1 - position)
        edge = 1 - 0.03 * n if left else 1.03 * n
        ax.plot([rank, rank, edge], [0, y, y], color="black", linewidth=0.6)
        text = f"{method} ({rank:.2f}) " if left else f" {method} ({rank:.2f})"
        ax.text(edge, y, text, ha="right" if left else "left", va="center", parse_math=False)
    for level, group in enumerate(groups):
        ends = test.ranks[[group[0], group[-1]]]
        ax.plot(ends, [-0.45 - 0.4 * level] * 2, color=BLUE, linewidth=2.5, gid="group")
    ax.plot([1, 1 + test.critical_difference], [1.5, 1.5], color="black", marker="|")
    ax.text(
        1 + test.critical_difference, 1.5, f"  CD = {test.critical_difference:.2f}", va="center"
    )
    ax.set(xticks=range(1, n + 1), yticks=[], ylim=(first_label - on_left + 0.4, 2))
    ax.xaxis.tick_top()
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, position=("data", 0), bounds=(1, n))
    return ax
