"""Charts drawn by matplotlib, for files and for pages where no kernel runs."""

import warnings
from base64 import b64encode
from html import escape
from io import BytesIO
from textwrap import fill
from threading import Lock
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from sens_widgets.charts import theme
from sens_widgets.charts.names import shortened
from sens_widgets.charts.records import Chart
from sens_widgets.charts.rulers import Ruler
from sens_widgets.charts.scene import PEN_WIDTHS, Scene, Shape, lay_out

_WIDTH_INCHES = 7.2
_DPI = 130
_POINTS_PER_PIXEL = 0.75
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_SLANTED = _LITERAL | {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
_drawing = Lock()  # matplotlib's text layout shares caches between figures


def draw(chart: Chart, ax: Axes | None = None) -> Axes:
    """Draw a chart on `ax`, or on a new pyplot figure."""
    scene = lay_out(chart)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=_size(scene), layout="constrained").add_subplot()
    _draw_scene(scene, ax)
    return ax


def png(chart: Chart) -> bytes:
    """A chart as a PNG file. It leaves pyplot alone, and any thread may call it."""
    scene, file = lay_out(chart), BytesIO()
    with _drawing, warnings.catch_warnings():
        # A letter that the font lacks is drawn as a box, which says as much as the warning.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure = Figure(figsize=_size(scene), layout="constrained", facecolor="white")
        _draw_scene(scene, figure.add_subplot(facecolor="white"))
        figure.savefig(file, format="png", dpi=_DPI, facecolor="white")
    return file.getvalue()


def image_tag(chart: Chart) -> str:
    """An HTML image that holds the chart's PNG."""
    source = f"data:image/png;base64,{b64encode(png(chart)).decode()}"
    style = f"width:{_WIDTH_INCHES * 96:.0f}px;max-width:100%"
    return f'<img src="{source}" alt="{escape(chart.title)}" style="{style}">'


def _size(scene: Scene) -> tuple[float, float]:
    return _WIDTH_INCHES, max(2.4, 1.4 + 0.24 * len(scene.y.ticks)) if scene.y.levels else 3.9


def _draw_scene(scene: Scene, ax: Axes) -> None:
    if scene.colour is not None:
        _draw_colours(scene, scene.colour, ax)
    for shape in scene.shapes:
        _draw_shape(shape, ax)
    _draw_rulers(scene, ax)
    letters = int(ax.bbox.width / ax.figure.dpi * (11 if scene.y.levels else 14))
    rows = _draw_legend(scene.legend, ax, letters)
    title = fill(shortened(scene.title, 160), max(20, int(letters * 0.8)))
    style = {"color": theme.INK, "fontsize": 11, "fontweight": "bold", **_LITERAL}
    ax.set_title(title, loc="left", pad=8 + 14 * rows, **style)


def _line_style(shape: Shape) -> dict[str, Any]:
    style = {"color": shape.colour, "alpha": shape.opacity}
    if shape.pen == "dots":
        return style | {"linestyle": "none", "marker": "o", "markersize": 5, "markeredgewidth": 0}
    dashes = "--" if shape.pen == "dashed" else "-"
    return style | {"linestyle": dashes, "linewidth": PEN_WIDTHS[shape.pen] * _POINTS_PER_PIXEL}


def _draw_shape(shape: Shape, ax: Axes) -> None:
    if shape.pen != "fill":
        ax.plot(shape.x, shape.y, gid=shape.name, **_line_style(shape))
        return
    corners = np.column_stack([shape.x, shape.y])
    for piece in np.split(corners, np.flatnonzero(np.isnan(shape.y))):
        if len(piece := piece[np.isfinite(piece).all(axis=1)]):
            ax.fill(*piece.T, color=shape.colour, alpha=shape.opacity, linewidth=0, gid=shape.name)


def _draw_colours(scene: Scene, ruler: Ruler, ax: Axes) -> None:
    ramp = LinearSegmentedColormap.from_list("ramp", scene.ramp)
    norm = Normalize(ruler.low, ruler.high)
    if cells := scene.cells:
        ax.pcolormesh(cells.x_edges, cells.y_edges, cells.values, cmap=ramp, norm=norm)
    bar = ax.figure.colorbar(ScalarMappable(norm, ramp), ax=ax, pad=0.02, aspect=28)
    bar.set_ticks(ruler.ticks, labels=ruler.labels, **_LITERAL)
    bar.set_label(_axis_label(ruler, 40), color=theme.INK, fontsize=9, **_LITERAL)
    bar.ax.tick_params(length=0, labelsize=8.5, labelcolor=theme.FAINT_INK)
    bar.ax.spines[:].set_visible(False)


def _axis_label(ruler: Ruler, letters: int) -> str:
    return fill(shortened(ruler.label, 2 * letters - 10), letters)


def _draw_rulers(scene: Scene, ax: Axes) -> None:
    ax.set_xticks(scene.x.ticks, scene.x.labels, **(_SLANTED if scene.x.slanted else _LITERAL))
    ax.set_yticks(scene.y.ticks, scene.y.labels, **_LITERAL)
    ax.set(xlim=(scene.x.low, scene.x.high), ylim=(scene.y.low, scene.y.high), axisbelow=True)
    ax.set_xlabel(_axis_label(scene.x, 70), color=theme.INK, fontsize=9.5, **_LITERAL)
    ax.set_ylabel(_axis_label(scene.y, 40), color=theme.INK, fontsize=9.5, **_LITERAL)
    ax.tick_params(color=theme.GRID, labelsize=8.5, labelcolor=theme.FAINT_INK)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(theme.GRID)
    if scene.cells is None:
        ax.grid(axis="x" if scene.y.levels else "y", color=theme.GRID, linewidth=0.8)


def _key(shape: Shape) -> Artist:
    if shape.pen == "fill":
        return Patch(color=shape.colour, alpha=shape.opacity, linewidth=0)
    return Line2D([], [], **_line_style(shape))


def _draw_legend(entries: tuple[Shape, ...], ax: Axes, letters: int) -> int:
    """Put the legend between the title and the plot, and return its number of rows."""
    if not entries:
        return 0
    labels = [shortened(shape.label, 44) for shape in entries]
    widths = sorted((len(label) + 6 for label in labels), reverse=True)
    columns = max(1, int((np.cumsum(widths) <= letters * 1.25).sum()))
    legend = ax.legend(
        [_key(shape) for shape in entries],
        [""] * len(entries),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        fontsize=8.5,
        borderaxespad=0.2,
        borderpad=0.1,
        handlelength=1.4,
        columnspacing=1.2,
    )
    # Set afterwards, because matplotlib hides a label that starts with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, color=theme.FAINT_INK, **_LITERAL)
    return -(-len(entries) // columns)
