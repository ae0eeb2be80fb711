"""The general-language benchmarks: MRPC, SICK and STS-B."""

from pathlib import Path

from outlinevec.corpus.splits import position
from outlinevec.evaluation.benchmarks.files import table
from outlinevec.evaluation.pairs import Pair
from outlinevec.evaluation.paraphrase import Paraphrase
from outlinevec.evaluation.similarity import Similarity

_MRPC_DEV_SHARE = 0.1


def mrpc(benchmarks: Path) -> Paraphrase:
    """MRPC has no development set, so a fixed tenth of its training pairs serves as one."""
    pairs: dict[str, list[Pair]] = {"train": [], "dev": [], "test": []}
    for name in ("train", "test"):
        for label, first, second, a, b in table(benchmarks / "mrpc", f"*_{name}.txt")[1:]:
            lent = name == "train" and position(f"{first} {second}") < _MRPC_DEV_SHARE
            pairs["dev" if lent else name].append(Pair(a, b, float(label)))
    return Paraphrase(pairs)


def sick(benchmarks: Path) -> Similarity:
    names = {"train": "train", "dev": "trial", "test": "test_annotated"}
    rows = {s: table(benchmarks / "sick", f"SICK_{name}.txt")[1:] for s, name in names.items()}
    return Similarity({s: [Pair(r[1], r[2], float(r[3])) for r in rows[s]] for s in rows})


def stsb(benchmarks: Path) -> Similarity:
    rows = {s: table(benchmarks / "stsbenchmark", f"sts-{s}.csv") for s in ("train", "dev", "test")}
    return Similarity({s: [Pair(r[5], r[6], float(r[4])) for r in rows[s]] for s in rows})
