"""The manual promises every key, so a new one must be written under its section's heading."""

import re
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest

from outlinevec.corpus.preparation.settings import PrepareSettings
from outlinevec.index.settings import SearchSettings
from outlinevec.models.families import families
from outlinevec.quality.settings import Expectation, ScreeningSettings
from outlinevec.registry.rules import Rules
from outlinevec.training.settings import Range
from outlinevec_flows.config import params
from outlinevec_flows.config.datasets import Dataset, Download
from outlinevec_flows.config.files import RetrainConfig
from outlinevec_flows.config.sources import SourceParams
from outlinevec_flows.stages.coreference import CoreferenceConfig

DOCS = Path(__file__).parents[3] / "docs"
SECTIONS = {
    "params.yaml": [params.Params],
    "annotate": [params.AnnotateParams],
    "prepare": [PrepareSettings],
    "models": [one.settings for one in families() if one.learners],
    "tune": [params.TuneParams],
    "train": [params.TrainParams],
    "join": [one.settings for one in families() if one.join],
    "evaluate": [params.EvaluateParams],
    "search": [SearchSettings],
    "retention": [params.RetentionParams],
    "gate.yaml": [Rules],
    "retrain.yaml": [RetrainConfig, ScreeningSettings],
    "search/KEY.yaml": [Range],
    "expectations/": [Expectation],
    "coreference.yaml": [CoreferenceConfig],
    "datasets.yaml": [Dataset, Download],
}


def keys_of(schema):
    return {f.name for f in fields(schema)} if is_dataclass(schema) else set(schema.model_fields)


def named_under(page, heading):
    parts = re.split(r"(?m)^#{2,} (.+)$", (DOCS / page).read_text(encoding="utf-8"))
    return set(re.findall(r"`(\w+)`", parts[parts.index(heading) + 1]))


@pytest.mark.parametrize("heading", SECTIONS)
def test_the_configuration_page_has_every_key(heading):
    keys = set().union(*map(keys_of, SECTIONS[heading]))
    assert keys - named_under("configuration.md", heading) == set()


def test_the_sources_page_has_every_key_of_a_source():
    headings = "Keys of every source", "Keys of a web source"
    named = set().union(*(named_under("sources.md", heading) for heading in headings))
    assert keys_of(SourceParams) - named == set()
