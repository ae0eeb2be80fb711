import json

import pytest
from typer.testing import CliRunner

import outlinevec
from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_text
from outlinevec_flows.cli import app

MARKUP = "<img src=x onerror=alert(1)> </p>"
TEXT = (
    "Zorvex is a ransomware worm. It encrypts files and deletes them. "
    f"The ransomware prints {MARKUP} and hides it. APT77 is to blame. The group is old.\n"
)


@pytest.fixture
def report(tmp_path):
    write_text(tmp_path / "report.txt", TEXT)
    return tmp_path / "report.txt"


def run(file, *options):
    arguments = ["-C", file.parent, "coref", file, *options]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_with_no_workspace_it_resolves_and_says_what_it_lacks(report):
    result = run(report, "--json")
    assert [(r["mention"], r["antecedent"], r["type"]) for r in rows(result)] == [
        ("It", "Zorvex", "malware"),
        ("them", None, None),
        ("The ransomware", "Zorvex", "malware"),
        ("it", None, None),
        ("The group", "APT77", "group"),
    ]
    assert rows(result)[0]["sentence"] == "It encrypts files and deletes them."
    assert "no trained `ours`" in result.stderr
    assert "no ATT&CK data" in result.stderr
    assert "The ransomware = Zorvex  (malware" in run(report).stdout


def test_text_with_no_entities_gives_nothing(report):
    report.write_text("The cat sat down. It slept, and they left the group alone.")
    result = run(report, "--json")
    assert (result.exit_code, result.stdout) == (0, "")


def test_a_workspace_lends_its_model_and_names(report, ours, attack_file):
    root = report.parent
    ours.save(root / "models/ours")
    write_text(root / "data/benchmarks/attack" / attack_file.name, attack_file.read_text())
    write_text(root / "configs/names.csv", "group,Blue Tide\n")
    report.write_text("Blue Tide sent Fernwick. Files are lost to the wiper, says the group.")
    result = run(report, "--json")
    assert ([r["antecedent"] for r in rows(result)], result.stderr) == (
        ["Fernwick", "Blue Tide"],
        "",
    )
    in_python = outlinevec.coref(report, workspace=root, model=ours, method="paper")
    margins = [r["margin"] for r in rows(run(report, "--json", "--method", "paper"))]
    assert [one.margin for one in in_python] == margins != [r["margin"] for r in rows(result)]


def test_the_champions_vectors_are_weighed_unless_they_are_turned_off(report, ours, monkeypatch):
    def champion(model, workspace):
        assert model == "champion"
        return ours

    def margins(*options):
        return [row["margin"] for row in rows(run(report, "--json", *options))]

    (report.parent / "params.yaml").touch()
    without = margins()  # the workspace has no champion yet
    monkeypatch.setattr("outlinevec.loading.load_model", champion)
    assert margins() != without == margins("--vectors", "none")
    assert [one.margin for one in outlinevec.coref(report, workspace=report.parent)] == margins()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "best"], "no method 'best'"),
        (["--method", "paper"], "needs a trained `ours`"),
        (["--method", "corrected"], "`corrected` needs a trained `ours`"),
        (["--vectors", "nowhere"], "no model 'nowhere'"),
        (["--margin", "nan"], "from 0 up"),
        (["--model", "nowhere"], "no model 'nowhere'"),
        (["--names", "nowhere.csv"], "nowhere.csv cannot be read"),
    ],
)
def test_bad_options_are_refused(report, options, message):
    with pytest.raises(OutlinevecError, match=message):
        run(report, *options)


def test_bad_files_and_other_families_are_refused(report, prepared, monkeypatch):
    from outlinevec.models.recurrent.embedder import RecurrentEmbedder
    from outlinevec.models.recurrent.learner import new_network
    from outlinevec.models.recurrent.settings import RecurrentSettings

    with pytest.raises(OutlinevecError, match="will not overwrite"):
        run(report, "--html", report)
    with pytest.raises(OutlinevecError, match=r"gone\.txt"):
        run(report.with_name("gone.txt"))
    with pytest.raises(OutlinevecError, match="is a folder"):
        outlinevec.coref(report.parent, workspace=report.parent)
    monkeypatch.setattr("outlinevec.coreference.resolver.MAX_SENTENCES", 3)
    with pytest.raises(OutlinevecError, match=r"report\.txt has over 3 sentences"):
        run(report)
    other = new_network("cse1", prepared, RecurrentSettings(4, "adam", 0.01))
    with pytest.raises(OutlinevecError, match="this one is `cse1`"):
        outlinevec.coref(report, model=RecurrentEmbedder(other, prepared.vocabulary))


@pytest.mark.slow
def test_the_page_shows_one_chain_alone_and_keeps_markup_as_text(report, page):
    out = report.parent / "new folder/page.html"
    assert run(report, "--html", out).exit_code == 0
    events = []
    for event in ("request", "pageerror", "console", "dialog"):
        page.on(event, lambda happened: events.append(getattr(happened, "url", happened)))
    page.goto(out.as_uri())
    lit = page.locator("mark:not(.dimmed)").all_text_contents
    assert lit() == ["Zorvex", "It", "The ransomware", "APT77", "The group"]
    page.get_by_role("button", name="APT77").click()
    assert lit() == ["APT77", "The group"]
    page.keyboard.press("Escape")
    assert len(lit()) == 5
    assert MARKUP in page.locator("main").text_content()
    assert events == [out.as_uri()]
