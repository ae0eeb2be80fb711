"""What a reader must know before trusting a score or using a model."""

from outlinevec.models.families import BASE, family
from outlinevec_flows.report.finished import FinishedRun

CANDIDATES = (
    "The corpus may hold the descriptions of the techniques that TRAM and AnnoCTR rank. ATT&CK's "
    "pages are curated, so their titles and links carry what labels would."
)
LABELS = (
    "Labels were used: the pretrained families also trained on your labelled pairs, on a part that "
    "judges no model."
)
_MISSING = {
    "masked": "no held-out sentence has a word of its own beside those of its passage",
    "sections": "no passage has a held-out sentence and another beside it",
    "links": "no held-out sentence links to another document of the corpus",
}


def of_scores(run: FinishedRun) -> list[str]:
    notes = ["Each model was trained once. Intervals cover the choice of queries, not of seeds."]
    if {"tram", "annoctr"} & run.suite.benchmarks.tasks.keys():
        notes.append(CANDIDATES)
    if not run.suite.benchmarks.tasks:
        notes.append(
            "No labelled set was scored. In `sections` a held-out sentence must find its passage, "
            "and in `masked` it must do so without the words that they share. The verdict is four "
            "fifths `masked` and one fifth `sections`. It tells better models from worse, but not "
            "by how much real queries gain."
        )
    if run.params.prepare.train_on_labels:
        notes.append(LABELS)
    scored = {name for name, _ in run.suite.tasks}
    return notes + [
        f"There is no `{task}` task, since {why}."
        for task, why in _MISSING.items()
        if task not in scored
    ]


def of_model(run: FinishedRun, key: str) -> list[str]:
    notes = ["Its scores say nothing of other languages or fields than those of these sets."]
    notes.append(family(key).limit.format(max_words=run.params.prepare.max_words))
    if key != BASE:
        notes.append(
            "Its vocabulary and weights can reveal what the corpus holds: share it as you would "
            "the documents."
        )
    return [*notes, "Its vectors do not compare with those of any other model or version."]
