"""Line charts. The page draws one with real text, at any width, and `save_charts` as a PNG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from PIL import ImageDraw

from cifarlab.reporting.pictures import LINE, canvas, fitted, save
from cifarlab.reporting.style import FAINT, INK

Point = tuple[float, float]
Unit = Literal["number", "whole", "share"]

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 500, 370, 70, 30, 45, 60
MOST_DOTS = 30


class Line(NamedTuple):
    name: str
    colour: str
    points: Sequence[Point]
    marked: slice = slice(None)  # The points that get a dot, if they are few.

    @property
    def dots(self) -> Sequence[Point]:
        return dots if len(dots := self.points[self.marked]) <= MOST_DOTS else ()


class Axis:
    """Round ticks that enclose the values. Each is a place from 0 to 1, and a text."""

    def __init__(self, values: list[float], unit: Unit) -> None:
        span = max(max(values) - min(values), 4 if unit == "whole" else 0.02)
        power = 10 ** math.floor(math.log10(span / 5))
        step = next(power * n for n in (1, 2, 5, 10) if power * n * 5.001 >= span)
        first, last = math.floor(min(values) / step + 1e-9), math.ceil(max(values) / step - 1e-9)
        if first == last:
            first, last = (first - 1, last) if first > 0 else (first, last + 1)
        self.low, self.high = first * step, last * step
        scale, sign = (100, "%") if unit == "share" else (1, "")
        self.ticks = [
            (self.place(n * step), f"{n * step * scale:,.10g}{sign}")
            for n in range(first, last + 1)
        ]

    def place(self, value: float) -> float:
        return round((value - self.low) / (self.high - self.low), 4)


@dataclass(frozen=True)
class Chart:
    title: str
    across: str
    lines: Sequence[Line]
    units: tuple[Unit, Unit] = ("whole", "number")
    corners: Sequence[Point] = ()  # Further points that the axes must reach.

    @cached_property
    def axes(self) -> list[Axis]:
        points = [*self.corners, *(point for line in self.lines for point in line.points)]
        return [Axis([point[i] for point in points], unit) for i, unit in enumerate(self.units)]

    @property
    def legend(self) -> dict[str, str]:
        return {line.name: line.colour for line in self.lines}

    def placed(self, points: Sequence[Point]) -> list[Point]:
        """From the top left corner, where the whole plot is 1 by 1."""
        return [(self.axes[0].place(x), round(1 - self.axes[1].place(y), 4)) for x, y in points]


def save_charts(charts: Sequence[Chart], path: Path) -> None:
    """Side by side, over the first one's legend."""
    legend, columns = charts[0].legend, 3 * len(charts)
    image, pen = canvas(WIDTH * len(charts), HEIGHT + LINE * -(-len(legend) // columns) + 10)
    for number, chart in enumerate(charts):
        _draw(chart, pen, number * WIDTH + LEFT)
    for number, (name, colour) in enumerate(legend.items()):
        x, y = 25 + number % columns * 160, HEIGHT + 10 + number // columns * LINE
        pen.circle((x, y), 6, colour)
        pen.text((x + 12, y), fitted(name, 135), INK, anchor="lm")
    save(image, path)


def _draw(chart: Chart, pen: ImageDraw.ImageDraw, left: int) -> None:
    width, height = WIDTH - LEFT - RIGHT, HEIGHT - TOP - BOTTOM

    def spots(points: Sequence[Point]) -> list[Point]:
        return [(left + x * width, TOP + y * height) for x, y in chart.placed(points)]

    pen.text((left + width / 2, TOP / 2), chart.title, INK, anchor="mm")
    pen.text((left + width / 2, TOP + height + 40), chart.across, INK, anchor="mm")
    for place, text in chart.axes[0].ticks:
        pen.text((left + place * width, TOP + height + 17), text, INK, anchor="mm")
    for place, text in chart.axes[1].ticks:
        y = TOP + (1 - place) * height
        pen.line([(left, y), (left + width, y)], FAINT)
        pen.text((left - 10, y), text, INK, anchor="rm")
    for line in chart.lines:
        pen.line(spots(line.points), line.colour, 2, "curve")
        for spot in spots(line.dots):
            pen.circle(spot, 4, line.colour)
