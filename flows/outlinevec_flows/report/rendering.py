"""Fills the templates. The page loads nothing and runs no script."""

import base64
import hashlib
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from pathlib import PurePath

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from outlinevec.evaluation.results import MEANS, headlines, summary_tables
from outlinevec.models.families import BASE
from outlinevec_flows.report import limits, training
from outlinevec_flows.report.advice import advice
from outlinevec_flows.report.corpus import MakeUp
from outlinevec_flows.report.finished import FinishedRun
from outlinevec_flows.report.queries import Moves
from outlinevec_flows.report.verdict import fate, tone, verdict

_MARKDOWN = re.compile(r"[\\`*\[\]|]")


def render_page(run: FinishedRun, corpus: MakeUp, moves: Moves | str, *, quotes: bool) -> str:
    style = (files(__package__) / "assets" / "report.css").read_text(encoding="utf-8")
    page = _templates(html=True).get_template("report.html")
    return page.render(
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        run=run,
        time=datetime.fromtimestamp(
            (max(run.challenger.created, *(d.time for d in run.decisions))) / 1000, UTC
        ),
        verdict=verdict(run),
        advice=advice(run),
        fate=fate,
        tone=tone,
        means=MEANS,
        scores={split: summary_tables(run.results, split) for split in ("test", "dev")},
        best=_best,
        notes=limits.of_scores(run),
        curves=training.curves(run),
        learned_weights=training.learned_weights(run),
        set_weights=training.set_weights(run),
        worth=training.worth(run),
        tunings=training.tunings(run),
        corpus=corpus,
        moves=moves,
        quotes=quotes,
    )


def render_section(template: str, **values: object) -> str:
    return _templates(html=True).get_template(template).render(values)


def render_card(run: FinishedRun, corpus: MakeUp, key: str) -> str:
    """A card may travel with its model, so it quotes no document and names no folder."""
    starts_from = run.base_label if key == BASE else run.params.base_of(key)
    rows: dict[str, Mapping[str, float]] = {key: run.scores(key)}
    if key != BASE and run.scores(BASE):
        rows[run.base_label] = run.scores(BASE)
    columns = {
        f"{row}, {split}": shown
        for row, metrics in rows.items()
        for split in ("dev", "test")
        if (shown := headlines(metrics, split))
    }
    card = _templates(html=False).get_template("card.md")
    return card.render(
        run=run,
        key=key,
        version=run.registered[key],
        trained=key != BASE,
        starts_from=starts_from and PurePath(starts_from).name,
        columns=columns,
        metrics=list(dict.fromkeys(label for shown in columns.values() for label in shown)),
        limits=[*limits.of_model(run, key), *limits.of_scores(run)],
        corpus=corpus,
    )


def _best(table: list[list[str]], column: int) -> str:
    """The best cell of a column of `summary_tables`."""
    pick = min if table[0][column].endswith("loss") else max
    cells = (row[column] for row in table[1:] if row[column])
    return "" if "shuffled" in table[0][column] else pick(cells, key=lambda c: float(c.split()[0]))


def _with_code(text: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _as_markdown(value: object) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(str(value).split())).replace("<", "&lt;")


@cache
def _templates(*, html: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__.rpartition(".")[0], "assets"),
        autoescape=html,
        finalize=None if html else _as_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["grouped"] = "{:,}".format
    environment.filters["with_code"] = _with_code
    return environment
