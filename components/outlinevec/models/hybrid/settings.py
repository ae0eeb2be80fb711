"""The keys of `join.hybrid` in params.yaml."""

from dataclasses import dataclass
from typing import Annotated

from outlinevec.bounds import Bounds


@dataclass(frozen=True)
class HybridSettings:
    """With `static_share: null`, the share is chosen on the development queries."""

    static_share: Annotated[float, Bounds(gt=0, lt=1)] | None = 0.5
