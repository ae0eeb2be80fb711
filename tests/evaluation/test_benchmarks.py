import json

import pytest

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.benchmarks import load_benchmarks
from outlinevec.storage import write_json, write_text


def test_an_absent_benchmark_is_skipped_with_the_remedy(tmp_path):
    loaded = load_benchmarks(tmp_path, ["stsb"])
    assert loaded.tasks == {}
    assert "data fetch" in loaded.skipped["stsb"]


def test_a_damaged_benchmark_is_an_error(tmp_path):
    write_text(tmp_path / "stsbenchmark" / "sts-train.csv", "cut short")
    with pytest.raises(OutlinevecError, match=r"stsb.*damaged"):
        load_benchmarks(tmp_path, ["stsb"])


def test_the_publishers_layouts_are_read(tmp_path):
    def technique(name, **more):
        reference = {"source_name": "mitre-attack", "external_id": name}
        described = {"name": "Wipe", "description": "Erases [disks](http://x).(Citation: A)"}
        return {"type": "attack-pattern", "id": "x", "external_references": [reference]} | (
            described | more
        )

    objects = [
        technique("T0001.002"),
        technique("T0002", revoked=True),
        technique("T0003", x_mitre_deprecated=True),
        {"type": "relationship", "id": "y"},
    ]
    write_json(tmp_path / "attack" / "enterprise-v12.0.json", {"objects": objects})
    row = {"_context_left": "It ", "mention": "wipes", "_context_right": " all."}
    row["label_link"] = "https://example.org/techniques/T0001/002"
    write_text(tmp_path / "annoctr" / "linking" / "report.json", json.dumps(row))
    write_text(tmp_path / "annoctr" / "text" / "test" / "report.txt", "It wipes all.")
    task = load_benchmarks(tmp_path, ["annoctr"]).tasks["annoctr"]
    assert task.candidates == ["Wipe. Erases disks."]
    assert [query.text for query in task.queries["test"]] == task.reports == ["It wipes all."]


def test_the_real_benchmarks_have_their_published_sizes(data_dir):
    names = ["stsb", "sick", "mrpc", "tram", "annoctr"]
    tasks = load_benchmarks(data_dir / "benchmarks", names).tasks
    sizes = {name: [len(part) for part in tasks[name].pairs.values()] for name in names[:3]}
    assert sizes["stsb"] == [5749, 1500, 1379]
    assert sizes["sick"] == [4500, 500, 4927]
    assert (sum(sizes["mrpc"][:2]), sizes["mrpc"][2]) == (4076, 1725)
    assert len(tasks["tram"].candidates) == 594
    assert len(tasks["tram"].queries["test"]) == 2112
    assert len(tasks["annoctr"].queries["test"]) == 740
    assert len(tasks["annoctr"].reports) == 16 + 34
