"""Line, bar and heat-map plots as inline SVG. Names go in as text nodes, so they stay text.

They are drawn here so that an install which only serves needs no plotting library.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

# Okabe and Ito's colours, which stay distinct to colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")
_DASHES = ("none", "6 3", "2 3")
_WIDTH, _ROW, _LETTER, _LONGEST_NAME = 560, 26, 7, 28


@dataclass(frozen=True)
class Plot:
    title: str
    svg: str


def bar_plot(
    title: str, values: Mapping[str, float], margins: Mapping[str, float] | None = None
) -> Plot:
    """A horizontal bar from zero for each name, with a whisker of its margin to either side."""
    values = {name: value for name, value in values.items() if math.isfinite(value)}
    spans = {name: _or_zero((margins or {}).get(name, 0)) for name in values}
    ticks = _ticks([0, *(v + side * spans[n] for n, v in values.items() for side in (-1, 1))])
    left, bottom = _room_for(list(values)), _ROW * len(values) + 6
    x = _Scale(ticks[0], ticks[-1], left, _WIDTH - 50)
    svg = _canvas(title, bottom + 24)
    for tick in ticks:
        _add(svg, "line", x1=x(tick), x2=x(tick), y1=0, y2=bottom, class_="grid")
        _label(svg, f"{tick:g}", x(tick), bottom + 12, "middle")
    for place, (name, value) in enumerate(values.items()):
        y, low, high = _ROW * place + 16, x(value - spans[name]), x(value + spans[name])
        _label(svg, name, left - 8, y, "end")
        start, width = min(x(0), x(value)), abs(x(value) - x(0))
        _add(svg, "rect", x=start, y=y - 9, width=width, height=18, fill=_colour(place))
        _add(svg, "line", x1=low, x2=high, y1=y, y2=y, stroke="currentColor")
        _label(svg, f"{value:.2f}", max(high, x(0)) + 6, y, "start")
    return _finished(title, svg)


def line_plot(
    title: str,
    steps: Sequence[object],
    series: Mapping[str, Sequence[float]],
    x_label: str = "",
    margins: Mapping[str, Sequence[float]] | None = None,
) -> Plot:
    """A line for each series, over evenly spaced `steps`. NaN is a missing point."""
    points = {
        name: [
            (step, value, _or_zero(margins[name][step]) if margins and name in margins else 0)
            for step, value in enumerate(values)
            if math.isfinite(value)
        ]
        for name, values in series.items()
    }
    ticks = _ticks([v + s * m for line in points.values() for _, v, m in line for s in (-1, 1)])
    right, bottom = _WIDTH - _room_for(list(series)) - 34, 220
    x, y = _Scale(-0.3, len(steps) - 0.7, 46, right), _Scale(ticks[0], ticks[-1], bottom, 10)
    svg = _canvas(title, max(bottom + 44, 18 * len(series) + 10))
    for tick in ticks:
        _add(svg, "line", x1=46, x2=right, y1=y(tick), y2=y(tick), class_="grid")
        _label(svg, f"{tick:g}", 40, y(tick), "end")
    for place in range(0, len(steps), len(steps) // 12 + 1):
        _label(svg, str(steps[place]), x(place), bottom + 14, "middle")
    _add(svg, "text", x_label, x=(46 + right) / 2, y=bottom + 38, text_anchor="middle")
    for place, (name, line) in enumerate(points.items()):
        colour, key_y = _colour(place), 18 * place + 14
        dashes = _DASHES[place // len(COLOURS) % len(_DASHES)]
        group = _add(svg, "g", stroke=colour, stroke_width=2, stroke_dasharray=dashes)
        path = " ".join(f"{x(step):.1f},{y(value):.1f}" for step, value, _ in line)
        _add(group, "polyline", points=path, fill="none")
        _add(group, "line", x1=right + 12, x2=right + 30, y1=key_y, y2=key_y)
        _label(svg, name, right + 36, key_y, "start")
        for step, value, span in line:
            at = x(step)
            _add(svg, "line", x1=at, x2=at, y1=y(value - span), y2=y(value + span), stroke=colour)
            dot = _add(svg, "circle", cx=at, cy=y(value), r=3, fill=colour)
            _add(dot, "title", f"{name}, {steps[step]}: {value:.4g}")
    return _finished(title, svg)


def heat_map(
    title: str,
    rows: Sequence[str],
    columns: Sequence[str],
    values: Sequence[Sequence[float]],
    decimals: int = 2,
) -> Plot:
    """A cell for each row and column, deeper for a greater value. NaN is left blank."""
    known = [value for row in values for value in row if math.isfinite(value)]
    depth = _Scale(min(known, default=0), max(known, default=0), 0.06, 0.7)
    left = _room_for(rows)
    width = (_WIDTH - left - 30) / max(len(columns), 1)
    slanted = _room_for(columns) > width + 10
    top = 0.72 * _room_for(columns) + 8 if slanted else 22
    svg = _canvas(title, top + _ROW * len(rows) + 4)
    for place, name in enumerate(columns):
        at = left + width * (place + 0.5)
        heading = _label(svg, name, at, top - 10, "end" if slanted else "middle")
        if slanted:
            heading.set("transform", f"rotate(45 {at:.1f} {top - 10:.1f})")
    for line, (name, row) in enumerate(zip(rows, values, strict=True)):
        y = top + _ROW * line
        _label(svg, name, left - 8, y + _ROW / 2, "end")
        for place, value in enumerate(row):
            if math.isfinite(value):
                x, shade = left + width * place, {"fill": COLOURS[0], "opacity": depth(value)}
                _add(svg, "rect", None, x=x, y=y, width=width - 1, height=_ROW - 1, **shade)
                _label(svg, f"{value:.{decimals}f}", x + width / 2, y + _ROW / 2, "middle")
    return _finished(title, svg)


@dataclass(frozen=True)
class _Scale:
    low: float
    high: float
    start: float
    stop: float

    def __call__(self, value: float) -> float:
        along = (value - self.low) / ((self.high - self.low) or 1)
        return self.start + along * (self.stop - self.start)


def _ticks(values: Sequence[float]) -> list[float]:
    """About five round numbers that enclose the values."""
    low, high = min(values, default=0), max(values, default=1)
    rough = ((high - low) or abs(high) or 1) / 5
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next((unit * size for size in (1, 2, 5) if unit * size >= rough), unit * 10)
    first = math.floor(low / step)
    return [n * step for n in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _or_zero(value: float) -> float:
    return value if math.isfinite(value) else 0


def _colour(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


def _room_for(names: Sequence[str]) -> int:
    return _LETTER * min(max(map(len, names), default=0), _LONGEST_NAME) + 14


def _canvas(title: str, height: float) -> Element:
    box = f"0 0 {_WIDTH} {height:.0f}"
    return Element("svg", {"viewBox": box, "role": "img", "aria-label": title})


def _add(parent: Element, tag: str, text: str | None = None, /, **attributes: object) -> Element:
    element = SubElement(parent, tag)
    element.text = text
    for name, value in attributes.items():
        written = f"{value:.2f}" if isinstance(value, float) else str(value)
        element.set(name.strip("_").replace("_", "-"), written)
    return element


def _label(svg: Element, text: str, x: float, y: float, anchor: str) -> Element:
    if len(text) > _LONGEST_NAME:
        text = f"{text[: _LONGEST_NAME // 2]}…{text[1 - _LONGEST_NAME // 2 :]}"
    return _add(svg, "text", text, x=x, y=y + 4, text_anchor=anchor)


def _finished(title: str, svg: Element) -> Plot:
    return Plot(title, tostring(svg, "unicode"))
