"""Checks the annotated corpus with Great Expectations, and writes Data Docs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.checkpoint.actions import UpdateDataDocsAction
from great_expectations.core import ExpectationValidationResult
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.exceptions.exceptions import GreatExpectationsError
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
from great_expectations.expectations.metadata_types import FailureSeverity

from outlinevec.corpus.shards import SCHEMAS, read_summary
from outlinevec.document import STRUCTURE_KINDS, window_kind
from outlinevec.errors import OutlinevecError
from outlinevec.quality.settings import Expectation
from outlinevec.storage import replacing, write_bytes

# Data Docs show failing rows, and would load scripts from other hosts.
_OFFLINE = (
    b'<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
    b"style-src 'self' 'unsafe-inline'; img-src 'self' data:\">"
)
_SAMPLE_ROWS = 3
_SHOWN_COLUMNS = ("document", "index", "target", "kind", "governor", "text")


@dataclass(frozen=True)
class Failure:
    table: str
    expectation: str
    evidence: str
    warning: bool

    def __str__(self) -> str:
        return f"{self.table}: {self.expectation} failed: {self.evidence}"


def load_tables(corpus: Path) -> dict[str, pd.DataFrame]:
    """The stored tables, with the facts about edges that need a join, and coverage per kind."""
    read_summary(corpus)
    tables = {name: pd.read_parquet(corpus / name) for name in SCHEMAS}
    documents, sentences, edges = tables["documents"], tables["sentences"], tables["dependencies"]
    # The suites that users keep list the exact columns.
    tables["documents"] = documents.drop(
        columns=["marking", "drawn_by", "ordered_by"], errors="ignore"
    )
    known = pd.MultiIndex.from_frame(sentences[["document", "index"]])

    def is_sentence(column: str) -> Any:
        places = edges[column].fillna(-1).astype("int32")
        return pd.MultiIndex.from_arrays([edges["document"], places]).isin(known)

    sentences["document_exists"] = sentences["document"].isin(documents["document"])
    edges["target_exists"] = is_sentence("target")
    edges["governor_exists"] = (edges["governor"].isna() | is_sentence("governor")) & (
        edges["linked"].isna() | edges["linked"].isin(documents["document"])
    )
    edges["self_edge"] = edges["governor"].eq(edges["target"]) | edges["linked"].eq(
        edges["document"]
    )

    governed = edges.drop_duplicates(["document", "target", "kind"])["kind"].value_counts()
    prose = max(1, int((~sentences["role"].isin(["code", "title"])).sum()))
    kinds = dict.fromkeys((*STRUCTURE_KINDS, window_kind(-1), *governed.index))
    tables["coverage"] = pd.DataFrame([{kind: governed.get(kind, 0) / prose for kind in kinds}])
    return tables


def validate(
    tables: Mapping[str, pd.DataFrame], suites: Mapping[str, Sequence[Expectation]], docs: Path
) -> list[Failure]:
    """Run each suite on the table of its name. Data Docs go to `docs`, whatever the outcome."""
    failures: list[Failure] = []
    with replacing(docs) as site:
        context = _context(site)
        source = context.data_sources.add_pandas("corpus")
        for name, expectations in suites.items():
            suite = context.suites.add(
                gx.ExpectationSuite(name, [_build(name, item) for item in expectations])
            )
            batch = source.add_dataframe_asset(name).add_batch_definition_whole_dataframe("all")
            definition = gx.ValidationDefinition(name=name, data=batch, suite=suite)
            checkpoint = gx.Checkpoint(
                name=name,
                validation_definitions=[context.validation_definitions.add(definition)],
                actions=[UpdateDataDocsAction(name="docs")],
                result_format={"result_format": "SUMMARY", "partial_unexpected_count": 10},
            )
            outcome = context.checkpoints.add(checkpoint).run({"dataframe": tables[name]})
            failures += [
                _failure(name, result, tables[name])
                for run in outcome.run_results.values()
                for result in run.results
                if not result.success
            ]
        for page in site.rglob("*.html"):
            write_bytes(page, page.read_bytes().replace(b"<head>", b"<head>" + _OFFLINE, 1))
    return sorted(failures, key=str)


def _context(site: Path) -> Any:
    backend = {"class_name": "TupleFilesystemStoreBackend", "base_directory": str(site.resolve())}
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        data_docs_sites={
            "corpus": {
                "class_name": "SiteBuilder",
                "show_how_to_buttons": False,
                "store_backend": backend,
                "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
            }
        },
        progress_bars=ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    return gx.get_context(project_config=config, mode="ephemeral")


def _build(table: str, expectation: Expectation) -> Any:
    try:
        return ExpectationConfiguration(
            type=expectation.type,
            kwargs=dict(expectation.kwargs),
            severity=FailureSeverity(expectation.severity),
        ).to_domain_obj()
    except (GreatExpectationsError, ValueError) as error:
        raise OutlinevecError(
            f"configs/expectations/{table}.yaml: {expectation.type}: "
            f"{' '.join(str(error).split())}; correct its type or kwargs"
        ) from error


def _failure(table: str, result: ExpectationValidationResult, frame: pd.DataFrame) -> Failure:
    config: Any = result.expectation_config
    arguments = ", ".join(f"{k}={v!r}" for k, v in config.kwargs.items() if k != "batch_id")
    found = result.result
    if places := found.get("partial_unexpected_index_list"):
        shown = [name for name in frame if name in (*_SHOWN_COLUMNS, config.kwargs.get("column"))]
        rows = frame.loc[places[:_SAMPLE_ROWS], shown].to_dict("records")
        samples = "; ".join(
            " ".join(f"{name}={value!r:.80}" for name, value in row.items()) for row in rows
        )
        evidence = f"{found['unexpected_count']} rows, such as {samples}"
    elif "observed_value" in found:
        evidence = f"found {found['observed_value']}"
    else:
        evidence = f"it could not be run on the columns {', '.join(frame.columns)}"
    return Failure(table, f"{config.type}({arguments})", evidence, config.severity == "warning")
