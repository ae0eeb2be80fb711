"""What a reader must know before trusting a score or using a model."""

from outlinevec.models.families import BASE, family
from outlinevec_flows.report.finished import FinishedRun

CANDIDATES = (
    "The corpus may hold the descriptions of the techniques that TRAM and AnnoCTR rank. ATT&CK's "
    "pages are curated, so their titles and links carry what labels would."
)


def of_scores(run: FinishedRun) -> list[str]:
    notes = ["Each model was trained once. Intervals cover the choice of queries, not of seeds."]
    if {"tram", "annoctr"} & run.suite.benchmarks.tasks.keys():
        notes.append(CANDIDATES)
    if not run.suite.benchmarks.tasks:
        notes.append(
            "No labelled set was scored. The label-free tasks resemble the training objective, so "
            "they may flatter a trained model."
        )
    return notes


def of_model(run: FinishedRun, key: str) -> list[str]:
    notes = ["Its scores say nothing of other languages or fields than those of these sets."]
    notes.append(family(key).limit.format(max_words=run.params.prepare.max_words))
    if key != BASE:
        notes.append(
            "Its vocabulary and weights can reveal what the corpus holds: share it as you would "
            "the documents."
        )
    return [*notes, "Its vectors do not compare with those of any other model or version."]
