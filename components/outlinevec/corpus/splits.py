"""A document's split comes from a hash of its identity, so it never moves."""

import hashlib
from collections.abc import Collection
from typing import Literal

Split = Literal["train", "dev", "test"]
SPLITS: tuple[Split, ...] = ("train", "dev", "test")


def position(identity: str) -> float:
    """A fixed place in [0, 1)."""
    return int.from_bytes(hashlib.sha256(identity.encode()).digest()[:6]) / (1 << 48)


def split_of(identity: str, dev_share: float, test_share: float) -> Split:
    # The held-out splits lie at opposite ends, so that resizing one leaves the other alone.
    place = position(identity)
    return "dev" if place < dev_share else "test" if place >= 1 - test_share else "train"


def assign_splits(
    identities: Collection[str], dev_share: float, test_share: float
) -> dict[str, Split]:
    """Split a corpus. One so small that no hash falls in `dev` lends it the nearest document."""
    splits = {name: split_of(name, dev_share, test_share) for name in identities}
    training = [name for name, split in splits.items() if split == "train"]
    if "dev" not in splits.values() and len(training) > 1:
        splits[min(training, key=position)] = "dev"
    return splits
