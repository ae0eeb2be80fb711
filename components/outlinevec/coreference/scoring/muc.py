"""The MUC score of Vilain et al. (1995), and the stricter score of single links."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import astuple, dataclass

Chains = Collection[Collection[Hashable]]


@dataclass(frozen=True)
class Tally:
    """Counts that add up over documents."""

    right: int = 0
    given: int = 0
    wanted: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def precision(self) -> float:
        return self.right / (self.given or 1)

    @property
    def recall(self) -> float:
        return self.right / (self.wanted or 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.given + self.wanted or 1)


def muc(key: Chains, response: Chains) -> Tally:
    """A chain of n mentions is n − 1 links, less one for each further part that it is cut into.

    The links that are kept are as many from either side, so one count serves for both measures.
    """
    part = {mention: number for number, chain in enumerate(response) for mention in chain}
    kept = sum(len(chain) - len({part.get(m, (m,)) for m in chain}) for chain in key)
    return Tally(kept, sum(len(c) - 1 for c in response), sum(len(c) - 1 for c in key))


def chains(links: Mapping[Hashable, Hashable]) -> list[list[Hashable]]:
    """Each entity as one mention, with its references: repeating a name earns nothing."""
    references: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
    for reference, entity in links.items():
        references[entity].append(("reference", reference))
    return [[("entity", entity), *found] for entity, found in references.items()]


def exact(key: Iterable[Hashable], response: Iterable[Hashable]) -> Tally:
    wanted, given = set(key), set(response)
    return Tally(len(wanted & given), len(given), len(wanted))
