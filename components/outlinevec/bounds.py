"""The ranges of settings, as annotations that need no pydantic until a config file is read."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Annotated, Any


@dataclass(frozen=True)
class Bounds:
    """The fields have the names of pydantic's constraints."""

    gt: float | None = None
    ge: float | None = None
    lt: float | None = None
    le: float | None = None
    min_length: int | None = None

    def __get_pydantic_core_schema__(self, source: Any, handler: Callable[[Any], Any]) -> Any:
        return {**handler(source), **{k: v for k, v in asdict(self).items() if v is not None}}


Count = Annotated[int, Bounds(gt=0)]
CountOrZero = Annotated[int, Bounds(ge=0)]
Positive = Annotated[float, Bounds(gt=0)]
NonNegative = Annotated[float, Bounds(ge=0)]
Fraction = Annotated[float, Bounds(ge=0, le=1)]
Share = Annotated[float, Bounds(ge=0, lt=1)]
Name = Annotated[str, Bounds(min_length=1)]
