"""How one web source is fetched. docs/sources.md describes each setting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from outlinevec.bounds import Bounds


@dataclass(frozen=True)
class FetchSettings:
    delay_seconds: Annotated[float, Bounds(ge=0, le=3600)] | None = None
    timeout_seconds: Annotated[float, Bounds(gt=0, le=3600)] = 30
    max_megabytes: Annotated[float, Bounds(gt=0, le=100)] = 50
    max_minutes: Annotated[float, Bounds(gt=0, le=10_000)] = 15
    recheck_days: Annotated[float, Bounds(ge=0, le=100_000)] = 7
    robots: bool = True
    fetch_pages: bool = False
    allow_hosts: Sequence[str] = ()
