"""A scene's shapes, cells and rulers, sent to bqplot marks that are made once."""

from collections.abc import Sequence

import bqplot as bq
import numpy as np

from sens_widgets.charts.rulers import Ruler, shortened
from sens_widgets.charts.scene import PEN_WIDTHS, Cells, Pen, Shape

Scales = dict[str, bq.Scale]

_MOST_CELLS = 400  # along one side of a heat map, which is about one a pixel


def make_marks(scales: Scales) -> dict[Pen, bq.Mark]:
    """One mark for each pen, from back to front."""
    # The scales get their ends from the scene, so the browser need not search the data for them.
    common = {"scales": scales, "preserve_domain": {"x": True, "y": True}, "enable_hover": False}
    marks = {pen: bq.Lines(stroke_width=width, **common) for pen, width in PEN_WIDTHS.items()}
    marks["fill"].fill = "inside"
    marks["dashed"].line_style = "dashed"
    return marks | {"dots": bq.Scatter(default_size=56, apply_clip=False, **common)}


def send_paths(mark: bq.Lines, shapes: Sequence[Shape]) -> None:
    x, y = np.full((2, len(shapes), max((len(shape.x) for shape in shapes), default=0)), np.nan)
    for row, shape in enumerate(shapes):
        x[row, : len(shape.x)], y[row, : len(shape.y)] = shape.x, shape.y
    y[np.isnan(x)] = np.nan  # bqplot lifts the pen for a missing y only
    if x.shape[1] < 2:  # it would squeeze the paths into one
        x = y = np.empty(0)
    with mark.hold_sync():
        _send_arrays(mark, x=x, y=y)
        mark.labels = [shape.name for shape in shapes]
        mark.colors = mark.fill_colors = [_paint(shape) for shape in shapes]


def send_dots(mark: bq.Scatter, shapes: Sequence[Shape]) -> None:
    x = np.concatenate([[], *(shape.x for shape in shapes)])
    y = np.concatenate([[], *(shape.y for shape in shapes)])
    known = np.isfinite(x + y)
    owners = np.repeat(np.arange(len(shapes)), [len(shape.x) for shape in shapes])[known]
    with mark.hold_sync():
        _send_arrays(mark, x=x[known], y=y[known])
        if len(owners):
            mark.colors = [_paint(shapes[owner]) for owner in owners]


def _paint(shape: Shape) -> str:
    """A colour with its alpha. `opacities` would cost the browser a layer for each path."""
    return f"{shape.colour}{round(255 * shape.opacity):02x}"


def make_heat(ramp: Sequence[str]) -> bq.HeatMap:
    # Its scales never move. It paints a canvas as large as its data under the scales of the moment,
    # and new scales with old data can ask for one so large that the browser gives it up for good.
    scales = {side: bq.LinearScale(min=0, max=1, allow_padding=False) for side in "xy"}
    return bq.HeatMap(
        color=np.zeros((2, 2)),
        scales=scales | {"color": bq.ColorScale(colors=list(ramp), min=0, max=1)},
        preserve_domain=dict.fromkeys(("x", "y", "color"), True),
        visible=False,
    )


def send_cells(mark: bq.HeatMap, cells: Cells, x: Ruler, y: Ruler, colour: Ruler) -> None:
    (across, columns), (up, rows) = _even_cells(cells.x_edges), _even_cells(cells.y_edges)
    across, up = x.share(across), y.share(up)
    rising = np.argsort(up)  # a ruler of levels runs down
    values = colour.share(cells.values[np.ix_(rows[rising], columns)])
    with mark.hold_sync():
        # A NaN would take its neighbour's colour; the scene covers such cells.
        painted = np.where(np.isfinite(values), values, 0.0)
        _send_arrays(mark, x=across, y=up[rising], color=painted)


def _even_cells(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two or more evenly spaced centres, as HeatMap needs, and the cell that holds each."""
    widths = np.diff(edges)
    even = np.allclose(widths, widths[0], rtol=1e-3, atol=0)
    count = max(len(widths), 2) if even else _MOST_CELLS
    centres = edges[0] + (np.arange(count) + 0.5) / count * (edges[-1] - edges[0])
    return centres, np.clip(np.searchsorted(edges, centres) - 1, 0, len(widths) - 1)


def send_ruler(axis: bq.Axis, ruler: Ruler, *, grid: bool) -> None:
    with axis.scale.hold_sync():
        axis.scale.min, axis.scale.max = sorted((ruler.low, ruler.high))
        axis.scale.reverse = ruler.low > ruler.high
    with axis.hold_sync():
        _send_arrays(axis, tick_values=np.array(ruler.ticks))
        axis.tick_labels = dict(zip(map(_javascript_text, ruler.ticks), ruler.labels, strict=True))
        axis.visible = bool(ruler.ticks)  # given none, bqplot makes up its own
        axis.grid_lines = "solid" if grid else "none"
        if axis.side == "bottom":
            axis.label = shortened(ruler.label, 46)
            axis.tick_rotate = -35 if ruler.slanted else 0
            axis.tick_style = {"text-anchor": "end" if ruler.slanted else "middle"}


def _javascript_text(number: float) -> str:
    """A number as JavaScript writes it, which is how bqplot looks up a tick's label."""
    if number == 0 or 1e-6 <= abs(number) < 1e21:
        return np.format_float_positional(number + 0.0, trim="-")
    return np.format_float_scientific(number, trim="-", exp_digits=1)


def _send_arrays(widget: bq.Mark | bq.Axis, **arrays: np.ndarray) -> None:
    """Set array traits. Their own test for a change takes NaN for new, and resends the array."""
    for name, array in arrays.items():
        old = getattr(widget, name)
        if old is None or not np.array_equal(np.squeeze(old), np.squeeze(array), equal_nan=True):
            setattr(widget, name, array)
