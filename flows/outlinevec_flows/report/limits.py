"""What a reader must know before trusting a score or using a model."""

from outlinevec.evaluation.retrieval import Retrieval
from outlinevec.models.families import BASE, family
from outlinevec_flows.report.finished import FinishedRun

CANDIDATES = (
    "The corpus may hold the descriptions of the techniques that TRAM and AnnoCTR rank. ATT&CK's "
    "editors link each example to its technique, so those pages work as labelled data."
)
LABELS = (
    "Labels were used: the pretrained families also trained on a part of your labelled pairs. No "
    "model is scored on that part."
)
TASKS = (
    "The label-free tasks are made from your own documents. In `sections`, a sentence that was "
    "held out of training must find the passage that it came from. In `masked`, it must do so "
    "without half of the words that the two share. In `links`, it must find the page that it "
    "links to."
)
_FEW_QUERIES = 10
_MISSING = {
    "masked": "no held-out sentence has a word left once it is masked",
    "sections": "no passage has both a held-out sentence and another sentence",
    "links": "no held-out sentence links to another document of the corpus",
}


def of_small_tasks(run: FinishedRun) -> list[str]:
    """A handful of queries that all succeed would show as a perfect score with no doubt."""
    return [
        f"`{name}` has too few test queries ({count}) for its score to mean much."
        for name, task in run.suite.tasks
        if isinstance(task, Retrieval)
        and 0 < (count := len(task.queries.get("test", ()))) < _FEW_QUERIES
    ]


def of_scores(run: FinishedRun) -> list[str]:
    notes = [
        TASKS,
        *of_small_tasks(run),
        "Each model was trained once. The intervals show how much a score depends on the choice of "
        "queries, and leave out how much it depends on the random seed.",
    ]
    if {"tram", "annoctr"} & run.suite.benchmarks.tasks.keys():
        notes.append(CANDIDATES)
    if run.suite.benchmarks.tasks.keys() <= run.aside.keys():
        notes.append(
            "No benchmark could decide, so the gate's mean score is that of `masked` and "
            "`sections`, by log rank: 1 for the first rank, 0.5 for the tenth and 0 for the "
            "hundredth. It tells a better model from a worse one, but it does not say how much "
            "real queries gain."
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
    notes = ["Its scores hold only for the language and the field of the tasks above."]
    notes.append(family(key).limit.format(max_words=run.params.prepare.max_words))
    if key != BASE:
        notes.append(
            "It holds no list of the corpus's words, but its weights were learned from the "
            "documents, and can confirm a guess about what they say."
        )
    return [*notes, "Mix its vectors with another version's only where the server has done so."]
