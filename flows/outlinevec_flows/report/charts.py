"""The geometry of the charts, in percentages: a chart fits any width and its text stays as is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from matplotlib.ticker import MaxNLocator

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    ticks: Sequence[float]

    @classmethod
    def over(cls, values: Iterable[float], *, steps: int = 4, whole: bool = False) -> "Axis":
        """From the round number below the values to the one above."""
        low, high = min(given := list(values)), max(given)
        if high - low < 1e-4:
            low, high = low - 1, high + 1
        locator = MaxNLocator(steps, steps=[1, 2, 5, 10], integer=whole)
        return cls([round(float(tick), 9) + 0.0 for tick in locator.tick_values(low, high)])

    def place(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


@dataclass(frozen=True)
class Series:
    style: str  # a class of the style sheet
    points: Sequence[Point]
    line: bool = False
    dots: bool = False


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    series: Sequence[Series]

    @classmethod
    def of(cls, *series: Series) -> "Plot":
        """The horizontal axis counts steps or trials, from zero."""
        xs, ys = zip(*(point for one in series for point in one.points), strict=True)
        return cls(Axis.over([0, 1, *xs], whole=True), Axis.over(ys), series)

    def places(self, series: Series) -> list[Point]:
        return [(self.x.place(x), round(100 - self.y.place(y), 2)) for x, y in series.points]


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    shown: str


def counts(counted: Iterable[tuple[str, int]]) -> list[Bar]:
    """The largest first, and none that is zero."""
    ordered = sorted(counted, key=lambda item: (-item[1], item[0]))
    return [Bar(label, count, f"{count:,}") for label, count in ordered if count]
