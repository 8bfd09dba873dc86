"""Lines with optional bands: a trend across waves, or a margin against respondents."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from deniable_client.errors import InvalidInput

from .axes import Axis, format_number, format_share, format_tick, is_finite
from .canvas import COLOURS, LINE_HEIGHT, Canvas, Chart, wrap

Values = Sequence[float | None]
_DASHES = (None, "7 4", "2 4", "10 3 2 3")
_PLOT_HEIGHT = 200
_MOST_DOTS = 24


@dataclass(frozen=True)
class Series:
    """`x` is numbers or, for waves, names. None in `y` leaves a gap. `low` and `high` bound a band."""

    name: str
    x: Sequence[float] | Sequence[str]
    y: Values
    low: Values | None = None
    high: Values | None = None


@dataclass(frozen=True)
class _Point:
    x: float
    y: float
    band: tuple[float, float] | None


def line_chart(
    series: Sequence[Series],
    *,
    title: str,
    x_label: str = "",
    y_label: str = "",
    percent: bool = False,
    log_x: bool = False,
    log_y: bool = False,
    y_range: tuple[float, float] | None = None,
) -> Chart:
    """`percent` shows y as shares. A log axis leaves out values of zero or less."""
    names = list(dict.fromkeys(x for own in series for x in own.x if isinstance(x, str)))
    lines = [_runs(own, names, log_x, log_y) for own in series]
    points = [point for runs in lines for run in runs for point in run]
    heights = [y for point in points for y in (point.y, *(point.band or ())) if y > 0 or not log_y]
    y_axis = Axis(*y_range, log_y) if y_range else Axis.around(heights + [0] * (not log_y), log_y)
    x_axis = Axis(-0.5, len(names) - 0.5) if names else Axis.around((point.x for point in points), log_x)

    def draw(canvas: Canvas) -> None:
        if len(series) > 1:
            canvas.legend([(own.name, partial(_sample, canvas, n)) for n, own in enumerate(series)])
            canvas.y += 4
        canvas.paragraph(y_label)
        left, right = 42 / canvas.width, 1 - 14 / canvas.width
        bottom = canvas.y + 12 + _PLOT_HEIGHT

        def across(x: float) -> float:
            return left + (right - left) * x_axis.fraction(x)

        def up(y: float) -> float:
            return bottom - _PLOT_HEIGHT * y_axis.fraction(y)

        for tick in y_axis.ticks():
            canvas.line(left, up(tick), right, up(tick), stroke_opacity=0.15)
            canvas.text(left, up(tick) + 4, format_tick(tick, percent), "end", dx=-6, font_size=12)
        canvas.line(left, bottom, right, bottom, stroke_opacity=0.5)
        for number, runs in enumerate(lines):
            for run in runs:
                _draw_run(canvas, number, run, across, up)
        canvas.y = bottom
        _x_ticks(canvas, x_axis, names, across)
        if x_label:
            canvas.y += LINE_HEIGHT
            canvas.text((left + right) / 2, canvas.y - 4, x_label, "middle")

    return Chart(title, " ".join(_in_words(own, percent) for own in series), draw)


def _runs(series: Series, names: list[str], log_x: bool, log_y: bool) -> list[list[_Point]]:
    """The stretches of a series between its gaps."""
    bounds = [[None] * len(series.x) if own is None else own for own in (series.low, series.high)]
    if any(len(own) != len(series.x) for own in (series.y, *bounds)):
        raise InvalidInput(f'series "{series.name}": x, y and any band need the same length')
    points: list[_Point | None] = []
    for place in range(len(series.x)):
        given = series.x[place]
        x = names.index(given) if isinstance(given, str) else given
        y, low, high = series.y[place], bounds[0][place], bounds[1][place]
        if y is None or not math.isfinite(x + y) or (log_x and x <= 0) or (log_y and y <= 0):
            points.append(None)
        else:
            has_band = low is not None and high is not None and math.isfinite(low + high)
            points.append(_Point(x, y, (low or 0, high or 0) if has_band else None))
    return [list(filter(None, run)) for drawn, run in groupby(points, key=bool) if drawn]


def _sample(canvas: Canvas, number: int, start: float, end: float, y: float) -> None:
    canvas.line(start, y, end, y, **_stroke(number))


def _stroke(number: int) -> dict[str, str]:
    dashes = _DASHES[number % len(_DASHES)]
    solid = {"stroke": COLOURS[number % len(COLOURS)], "stroke_width": "2"}
    return solid | {"stroke_dasharray": dashes} if dashes else solid


def _draw_run(
    canvas: Canvas,
    number: int,
    run: list[_Point],
    across: Callable[[float], float],
    up: Callable[[float], float],
) -> None:
    colour = COLOURS[number % len(COLOURS)]
    for _, stretch in groupby(run, key=lambda point: point.band is None):
        bands = [(across(point.x), *map(up, point.band)) for point in stretch if point.band]
        if len(bands) == 1:
            ((x, low, high),) = bands
            canvas.line(x, low, x, high, colour, stroke_width=12, stroke_opacity=0.25)
        elif bands:
            canvas.area([(x, low) for x, low, _ in bands] + [(x, high) for x, _, high in bands[::-1]], colour)
    canvas.path([(across(point.x), up(point.y)) for point in run], **_stroke(number))
    for point in run if len(run) <= _MOST_DOTS else ():
        canvas.dot(across(point.x), up(point.y), 3.5, colour)


def _x_ticks(canvas: Canvas, axis: Axis, names: list[str], across: Callable[[float], float]) -> None:
    ticks: list[tuple[float, list[str]]]
    if names:
        step = math.ceil(len(names) / (canvas.width // 70))
        room = 0.8 * canvas.width * step / len(names)
        ticks = [(place, wrap(names[place], room, 3)) for place in range(0, len(names), step)]
    else:
        ticks = [(tick, [format_tick(tick, False)]) for tick in axis.ticks()]
    for tick, lines in ticks:
        canvas.line(across(tick), canvas.y, across(tick), canvas.y + 4, stroke_opacity=0.5)
        for number, line in enumerate(lines):
            canvas.text(across(tick), canvas.y + 18 + 15 * number, line, "middle", font_size=12)
    canvas.y += 8 + 15 * max((len(lines) for _, lines in ticks), default=1)


def _in_words(series: Series, percent: bool) -> str:
    show = format_share if percent else format_number
    known = [place for place, y in enumerate(series.y) if is_finite(y)]
    words = []
    for place in dict.fromkeys([*known[:: len(known) // 12 + 1], *known[-1:]]):
        x = series.x[place]
        words.append(f"{show(series.y[place])} at {x if isinstance(x, str) else format_number(x)}")
        if series.low is not None and series.high is not None and is_finite(series.low[place]):
            words[-1] += f" ({show(series.low[place])} to {show(series.high[place])})"
    return f"{series.name}: {', '.join(words) or 'no values'}."
