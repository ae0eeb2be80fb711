import re
from dataclasses import replace

import pytest
from lxml import html

from outlinevec.evaluation.results import Comparison
from outlinevec.evaluation.retrieval import Query, Retrieval
from outlinevec.models.vector_cache import VectorCache
from outlinevec.training.curves import read_curve
from outlinevec_flows.report import corpus, limits, publishing
from outlinevec_flows.report.advice import advice
from outlinevec_flows.report.queries import moved_queries
from outlinevec_flows.report.rendering import render_card, render_page
from outlinevec_flows.report.verdict import verdict

pytestmark = pytest.mark.slow


def publish(run):
    return publishing.publish(run)


def decided(run, **changes):
    return replace(run, decisions=[*run.decisions[:-1], replace(run.contest[-1], **changes)])


def made_of(run):
    return corpus.make_up(run.workspace, run.params, run.suite.open_pairs)


def with_quotes(run):
    return render_page(run, made_of(run), moved_queries(run), quotes=True)


def parsed(run):
    return html.fromstring(with_quotes(run))


def text(tree, path):
    return " ".join(" ".join(found.text_content().split()) for found in tree.xpath(path))


def artifact(run, key, name, folder):
    run.store.client.download_artifacts(run.registered[key].run_id, name, str(folder))
    return (folder / name).read_text()


def description(run, name, number):
    return run.store.client.get_model_version(name, number).description


@pytest.fixture(scope="module")
def tree(finished):
    return parsed(finished)


def test_the_page_opens_with_the_answer(tree):
    assert text(tree, "//h1") == "static is the new champion"
    assert text(tree, "//p[@class='word']") == "Yes Too close to call"
    assert "static scores 0.600 against 0.400 for ours: 0.200 higher" in text(tree, "//header")
    assert "-0.020 to +0.040" in text(tree, "//header")
    assert "Smoke test" in text(tree, "//header")
    assert text(tree, "//p[@class='lead']") == (
        "static scores 0.010 higher than the off-the-shelf tiny on the benchmarks "
        "(95% interval -0.020 to +0.040). Your own queries are unmeasured."
    )
    assert "outlinevec search" in text(tree, "//p[@class='next']")


def test_the_page_leads_with_judged_questions_or_says_that_there_are_none(finished):
    made_up = Comparison("label-free tasks", 0.6, 0.5, 0.05, 0.15)
    people = Comparison("judged questions", 0.4, 0.5, -0.15, -0.05, questions=40)
    without, told = (
        advice(decided(finished, against_base=c)) for c in ([made_up], [people, made_up])
    )
    assert without.gain.startswith("Real queries are unmeasured.")
    assert "0.100 lower than the off-the-shelf tiny on the 40 judged questions" in told.gain
    assert "models promote base" in told.next_step


def test_the_page_says_why_a_task_is_missing_and_that_labels_were_used(finished):
    suite, prepare = replace(finished.suite), replace(finished.params.prepare, train_on_labels=True)
    vars(suite)["tasks"] = [task for task in finished.suite.tasks if task[0] != "links"]
    params = finished.params.model_copy(update={"prepare": prepare})
    for run, said in ((finished, False), (replace(finished, suite=suite, params=params), True)):
        notes = text(parsed(run), "//*[@id='scores']")
        assert ("There is no links task, since" in notes, "Labels were used" in notes) == (
            said,
            said,
        )


def test_a_score_on_a_handful_of_queries_gets_a_warning(finished):
    suite, query = replace(finished.suite), Query("text", frozenset({0}))
    sizes = {"none": ("dev", 2), "few": ("test", 9), "enough": ("test", 10)}
    vars(suite)["tasks"] = [(k, Retrieval("a", {s: [query] * n})) for k, (s, n) in sizes.items()]
    assert limits.of_small_tasks(replace(finished, suite=suite)) == [
        "`few` has too few test queries (9) for its score to mean much."
    ]


def test_every_part_shows_the_runs_own_data(finished, tree):
    mrr = finished.results.rows["static"]["test.sample-techniques.mrr"]
    assert f"static{mrr:.3f}" in text(tree, "//*[@id='scores']")
    lowest = min(check.dev_loss for check in read_curve(finished.workspace.curve("ours")))
    assert f"ours lowest {lowest:.3f}" in text(tree, "//*[@id='curves']")
    assert "window-11.00" in text(tree, "//*[@id='weights']")
    assert re.search(r"3 trials.*learning_rate\d+%", text(tree, "//*[@id='tuning']"))
    assert re.search(r"40 documents.*unknown licence.*empty: 1", text(tree, "//*[@id='corpus']"))
    assert "from ours to static" in text(tree, "//*[@id='queries']")


@pytest.mark.parametrize(
    ("changes", "headline", "word"),
    [
        ({"former": None}, "static is the first champion", "There was none"),
        ({"outcome": "kept", "former": 2}, "static stays champion", "Nothing changed"),
        (
            {"outcome": "awaiting approval", "champion": 1},
            "static is waiting for your approval",
            "Yes",
        ),
        (
            {"champion": 1, "against_champion": (Comparison("benchmarks", 0.3, 0.4, -0.2, -0.1),)},
            "ours stays champion",
            "No",
        ),
        (
            {"champion": 3, "former": 3, "against_champion": ()},
            "The off-the-shelf model stays champion",
            "Not known",
        ),
    ],
)
def test_each_outcome_has_its_words(finished, changes, headline, word):
    told = verdict(decided(finished, **changes))
    assert (told.headline, told.champion.word) == (headline, word)


def test_the_base_model_that_a_first_run_starts_with_is_not_an_earlier_champion(finished):
    start = replace(finished.contest[-1], challenger="outlinevec-base/1", champion=3, former=None)
    run = decided(finished, former=3)
    told = verdict(replace(run, decisions=[start, *run.decisions]))
    assert (told.headline, told.champion.word) == ("static is the first champion", "There was none")
    assert "static scores 0.600 against 0.590 for tiny" in told.base.sentence


def test_the_page_says_so_when_the_base_model_wins(finished):
    told = verdict(decided(finished, challenger="outlinevec-base/1", champion=3, against_base=()))
    assert (told.headline, told.base.word) == ("The off-the-shelf model is the new champion", "No")


def test_a_part_without_data_says_why(finished, tmp_path):
    run = replace(
        decided(finished, against_base=()),
        registered={"base": finished.registered["base"]},
        suite=replace(finished.suite, vectors=VectorCache(tmp_path)),
    )
    tree = parsed(run)
    assert not tree.xpath("//*[@id='weights' or @id='tuning']")
    for part in ("curves", "queries"):
        assert text(tree, f"//*[@id='{part}']//p[@class='absent']").endswith(".")
    assert "not cached" in text(tree, "//*[@id='queries']")
    assert "tiny could not be scored" in text(tree, "//header")


def test_without_a_champion_queries_are_compared_with_the_base_model(finished):
    assert moved_queries(decided(finished, former=None)).before == "tiny"


def test_a_secret_is_in_no_model_and_only_the_page_with_quotes(finished, secret):
    publish(finished)
    workspace = finished.workspace
    assert finished.suite.open_pairs.texts and secret in " ".join(finished.suite.open_pairs.texts)
    places = ("models/**/*", "reports/**/*", "state/artifacts/**/*", "state/mlflow.db*")
    files = [file for place in places for file in workspace.root.glob(place) if file.is_file()]
    holders = [file.name for file in files if secret.lower().encode() in file.read_bytes().lower()]
    assert holders == ["report-with-quotes.html"]
    assert "<!-- new reports -->" in (workspace.reports / holders[0]).read_text()
    tree = html.fromstring(workspace.report.read_text())
    assert re.search(r"own-mine: \d better and \d worse, of 7", text(tree, "//*[@id='queries']"))
    assert "empty: 1" in text(tree, "//*[@id='corpus']")


def test_hostile_text_stays_text(finished, markup):
    tree = parsed(decided(finished, reason=markup))
    assert not tree.xpath("//img | //script | //@onerror | //@src | //@href")
    assert markup in text(tree, "//header")
    assert text(tree, "//*[@id='queries']").count(markup) >= 3
    assert "<img src=x onerror=alert(3)>.txt" in text(tree, "//*[@id='corpus']")

    made = replace(made_of(finished), benchmarks={"set": "a | b\n# <img src=x> ![x](y)"})
    assert r"- set: a \| b # &lt;img src=x> !\[x\](y)" in render_card(finished, made, "static")


def test_publishing_files_the_page_and_the_cards(finished, tmp_path):
    assert publish(finished) == finished.registered["static"].run_id
    page = finished.workspace.report.read_text()
    for number, (key, version) in enumerate(finished.registered.items(), start=1):
        assert artifact(finished, key, "report.html", tmp_path) == page
        card = artifact(finished, key, "card.md", tmp_path)
        assert card.startswith(f"# outlinevec-{key}/1\n")
        assert description(finished, version.name, 1) == card
        assert description(finished, "outlinevec", number) == card
        assert f"{finished.scores(key)['test.sections.mrr']:.3f}" in card
        assert ("unknown licence" in card) == (key != "base")
        assert "## Limits" in card
        assert str(finished.workspace.root.parents[1]) not in card

    publish(finished)
    assert finished.workspace.report.read_text() == page
    publish(decided(finished, outcome="kept", former=2))
    assert "Nothing changed" in artifact(finished, "static", "report.html", tmp_path)
    assert artifact(finished, "static", "first-report.html", tmp_path) == page


def test_the_card_and_the_page_name_the_markings(finished):
    made = replace(made_of(finished), markings={"TLP:AMBER": 2, "TLP:GREEN": 5})
    card = render_card(finished, made, "static")
    assert "**TLP:AMBER**" in card
    assert "| TLP:GREEN | 5 |" in card
    assert "2 TLP:AMBER, 5 TLP:GREEN." in render_page(finished, made, "none", quotes=False)
    assert "TLP" not in render_card(finished, made_of(finished), "static")


def test_a_long_card_is_cut_to_fit_a_description(finished, tmp_path):
    tags = {**finished.registered["ours"].tags, "git_commit": "long " * 1000}
    run = replace(finished, registered={"ours": replace(finished.registered["ours"], tags=tags)})
    publish(finished)
    publish(run)
    assert description(run, "outlinevec-ours", 1).endswith("The rest is in the run's card.md.\n")
    assert artifact(run, "ours", "card.md", tmp_path).count("long") == 1000


def test_a_published_corpus_has_its_licence(finished):
    source = finished.params.sources[0].model_copy(update={"path": "data/benchmarks/dailydialog"})
    changes = {"sources": [source], "datasets": ["dailydialog", "tram"]}
    made = made_of(replace(finished, params=finished.params.model_copy(update=changes)))
    assert made.sources[0].terms == "CC BY-NC-SA 4.0, for non-commercial use only (Li et al.)"
    assert made.benchmarks == {"tram": "Apache 2.0 (Center for Threat-Informed Defense)"}


@pytest.mark.parametrize(
    ("width", "scheme", "paper"), [(1200, "light", "255, 255, 255"), (340, "dark", "20, 23, 27")]
)
def test_in_a_browser_the_page_fits_and_loads_nothing(
    finished, browser, markup, tmp_path, width, scheme, paper
):
    out = tmp_path / "report.html"
    out.write_text(with_quotes(finished), encoding="utf-8")
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("dialog", lambda dialog: errors.append(dialog.message))
    page.goto(out.as_uri())
    page.get_by_text("own-mine").last.click()
    assert page.get_by_text(markup).first.is_visible()
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")

    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == f"rgb({paper})"
    plot = page.locator("#curves .plot").first
    frame, line = plot.bounding_box(), plot.locator(".dev polyline").bounding_box()
    assert frame["x"] < line["x"] < line["x"] + 50 < line["x"] + line["width"] < width
    assert (requests, errors) == ([out.as_uri()], [])
