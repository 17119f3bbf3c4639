"""Boxes, decisions and arrows on a grid, for flow charts."""

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, Polygon, Rectangle
from matplotlib.path import Path

Point = tuple[float, float]


class FlowChart:
    """Nodes sit at grid points, with y growing downwards."""

    def __init__(self, ax: Axes, width: float = 0.78, height: float = 0.56) -> None:
        self.ax, self.half_width, self.half_height = ax, width / 2, height / 2
        ax.set_axis_off()
        ax.invert_yaxis()
        ax.margins(0.005)

    def box(self, at: Point, text: str) -> Point:
        return self._node(at, text, [(-1, -1), (1, -1), (1, 1), (-1, 1)])

    def decision(self, at: Point, text: str) -> Point:
        corners = [(-1, 0), (-0.7, -1), (0.7, -1), (1, 0), (0.7, 1), (-0.7, 1)]
        return self._node(at, text, corners)

    def _node(self, at: Point, text: str, corners: list) -> Point:
        outline = [(at[0] + x * self.half_width, at[1] + y * self.half_height) for x, y in corners]
        self.ax.add_patch(Polygon(outline, facecolor="white", edgecolor="black", linewidth=0.6))
        self.ax.text(*at, text, ha="center", va="center", fontsize="small")
        return at

    def region(self, first: Point, last: Point, title: str, colour: str) -> None:
        """Shade the nodes from `first`, top left, to `last`."""
        corner = (first[0] - 0.47, first[1] - 0.58)
        size = (last[0] - first[0] + 0.94, last[1] - first[1] + 1.02)
        self.ax.add_patch(Rectangle(corner, *size, color=colour, alpha=0.15, lw=0, zorder=0))
        self.ax.text(
            corner[0] + 0.03, corner[1] + 0.06, title, va="top", weight="bold", size="small"
        )
        self.ax.autoscale_view()

    def arrow(self, *points: Point, label: str = "") -> None:
        """From the first node to the last, in horizontal and vertical legs through the rest."""
        start, end = self._edge(points[0], points[1]), self._edge(points[-1], points[-2])
        path = Path([start, *points[1:-1], end])
        self.ax.add_patch(
            FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=6, color="black", lw=0.6)
        )
        horizontal = points[0][1] == points[1][1]
        rightwards = points[1][0] >= points[0][0]
        upwards = points[1][1] < points[0][1]
        self.ax.annotate(
            label,
            start,
            xytext=((2 if rightwards else -2), 2) if horizontal else (3, 2 if upwards else -7),
            textcoords="offset points",
            ha="left" if rightwards else "right",
            fontsize="x-small",
        )

    def _edge(self, node: Point, towards: Point) -> Point:
        dx, dy = ((b > a) - (b < a) for a, b in zip(node, towards, strict=True))
        return node[0] + dx * self.half_width, node[1] + dy * self.half_height
