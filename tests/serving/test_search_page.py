"""An analyst's jobs, in a real browser. The tests share one workspace, server and browser."""

import shutil
from functools import partial
from urllib.parse import urlencode

import pytest
from tests.tiny_base import write_tiny_base, write_tiny_reranker

from outlinevec import searching
from outlinevec.corpus.shards import CorpusDocument, write_corpus
from outlinevec.evaluation.judgments import store
from outlinevec.evaluation.judgments.records import Correction, Question
from outlinevec.index.withdrawals import record
from outlinevec.limits import MEGABYTE
from outlinevec.loading import unadapted
from outlinevec.models.bases import find_base
from outlinevec.serving import document_page, messages, similar_page
from outlinevec.serving.app import Offer
from outlinevec.serving.served import Registry
from outlinevec.sources.manifest import Entry, write_manifest
from outlinevec.structure.files import annotate_content
from outlinevec.tagging.storing import FOLDER
from outlinevec.tagging.tagger import encoder
from outlinevec.tagging.updating import Inputs, update_tagger
from outlinevec.workspace import Workspace

pytestmark = pytest.mark.slow

MARKUP = '"><img src=http://lure.test/a.png onerror=alert(1)><script>alert(2)</script>'
HOSTILE = f"http://lure.test/a?b=1&c=#{MARKUP}"
RANSOM, PERSISTS = "It scrambles each ledger (T1486).", "A nightly timer restarts the implant."
FILLER = "\n\n".join(f"## Day {n}\n\nThe operators looked at host {n} again." for n in range(40))
LOCKER = f"""TLP:AMBER

# Sablelock

{FILLER}

## Impact

The note asks for coins. {RANSOM}

It then does the following:

- {PERSISTS}
- The logs are emptied.
"""
DOCUMENTS = {
    ("partners", "locker.md", "2025-03-01"): LOCKER,
    ("blog", "thief.md", "2023-05-01"): "# Thief\n\nGrey Egret copies each ledger and its cookies.",
    ("blog", "gone.md", None): "# Gone\n\nA walrus was seen on the ledger.",
    ("blog", HOSTILE, None): f"# Lure `{MARKUP}`\n\nThe decoy `{MARKUP}` calls http://lure.test/x "
    f"and [a friend](http://lure.test/y), with the key {'f' * 200}.",
}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    made = Workspace(tmp_path_factory.mktemp("page").resolve())
    made.params.write_text("search: {model: models/mine, reranker: cross}\n")
    made.configs.mkdir()
    (made.configs / "names.csv").write_text("group,Grey Egret,GX-41\n")
    write_tiny_base(made.root / "base")
    write_tiny_reranker(made.root / "cross")
    (base := unadapted(find_base("base", made.root)).load_whole()).save(made.models / "mine")
    documents = [
        CorpusDocument(
            Entry(name, name, source, name, name if name == HOSTILE else None, date),
            annotate_content(text.encode(), "a.md"),
        )
        for (source, name, date), text in DOCUMENTS.items()
    ]
    write_corpus(made.corpus, documents, [])
    write_manifest(made.manifest, [one.entry for one in documents])
    (catalog := made.root / "c.csv").write_text("id,name\nT1486,Data Encrypted\nT1539,Cookie Theft")
    inputs = Inputs(catalog, "base", "one", lambda _: encoder(base))
    update_tagger(made.root / FOLDER, inputs, [], [])
    searching.refresh_index(made)
    return made


@pytest.fixture(scope="module")
def client(serving, workspace):
    reranker = partial(searching.open_reranker, workspace)
    with serving(Offer(Registry(workspace), workspace, reranker=reranker), "secret") as opened:
        opened.auth = ("", "secret")
        yield opened


@pytest.fixture
def page(browser, client):
    """It fails the test if a page asks another host for anything, or a script goes wrong."""
    login, faults = {"username": "", "password": "secret"}, []
    with browser.new_page(base_url=str(client.base_url), http_credentials=login) as opened:
        opened.route(lambda url: not url.startswith(str(client.base_url)), lambda to: to.abort())
        opened.on("requestfailed", lambda to: "127.0.0.1" in to.url or faults.append(to.url))
        opened.on("console", lambda said: "status of 4" in said.text or faults.append(said.text))
        opened.on("pageerror", faults.append)
        opened.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        yield opened
    assert faults == []


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def titles(page):
    return {text.split()[0] for text in page.locator(".hit h2").all_inner_texts()}


def test_filters_narrow_a_search_and_its_address_repeats_it(page, workspace):
    page.goto("/")
    assert page.locator(".hit h2").first.inner_text() == "Sablelock"  # the newest
    page.locator("input:focus").wait_for()
    page.keyboard.type("ledger")
    press(page, "Enter")
    assert page.url.endswith("/?q=ledger")
    assert {"Sablelock", "Thief"} <= titles(page)
    assert page.locator("mark").first.inner_text() == "ledger"
    assert searching.current_index(workspace).version in page.inner_text("main")

    for choose, found, field in (
        (lambda: page.get_by_label("Source").select_option("partners"), "Sablelock", "source"),
        (lambda: page.get_by_label("TLP:AMBER").check(), "Sablelock", "marking"),
        (lambda: page.get_by_label("From").fill("2024-01-01"), "Sablelock", "since"),
        (lambda: page.get_by_label("to", exact=True).fill("2024-01-01"), "Thief", "until"),
    ):
        page.goto("/?q=ledger")
        choose()
        page.get_by_role("searchbox").focus()
        press(page, "Enter")
        page.goto(shared := page.url)
        assert (titles(page), f"&{field}=" in shared) == ({found}, True)
        page.get_by_role("searchbox").focus()
        press(page, "Enter")  # the form has kept the filter
        assert page.url == shared

    page.goto("/?q=host&source=partners")
    page.get_by_role("link", name="Show more").click()
    page.locator("#hit30").wait_for()
    assert titles(page) == {"Sablelock"}


def test_the_page_says_what_it_made_of_a_query(page):
    page.goto("/?q=GX-41")
    assert page.get_by_role("status").inner_text() == "Also searched for Grey Egret."
    assert page.locator(".hit mark").all_inner_texts()[:2] == ["Grey", "Egret"]
    page.goto("/?q=recipe+for+banana+bread")
    assert page.get_by_role("status").inner_text().startswith("Nothing matches well.")
    page.goto("/?q=ledger&since=2030-01-01")
    assert page.get_by_role("status").inner_text().startswith("Nothing matches.")
    page.goto("/?q=ledger&rerank=1")
    assert "and reranked" in page.inner_text("main")
    assert page.get_by_role("status").count() == 0
    assert page.goto("/?q=ledger&since=2030-01-01&until=2020-01-01").status == 400
    assert "is after" in page.get_by_role("alert").inner_text()
    assert page.get_by_role("searchbox").input_value() == "ledger"


def test_a_hit_is_judged_and_opened_by_keyboard(page, workspace):
    def said():
        return [one.relevant for one in store.read(workspace).judgments]

    page.goto("/")
    page.locator("input:focus").wait_for()  # autofocus comes with the first frame
    page.keyboard.press("Escape")
    page.keyboard.press("/")
    page.keyboard.type(query := "nightly timer restarts")
    press(page, "Enter")
    assert store.read(workspace).questions == ()
    page.keyboard.press("y")  # no hit has the focus yet
    for key, name in (("jjkn", "Wrong"), ("y", "Right")):
        page.keyboard.type(key)
        page.locator("#hit1").get_by_role("button", name=name, pressed=True).wait_for()
        assert said() == [name == "Right"]
    page.locator("#hit2").get_by_role("button", name="Wrong").click()
    page.locator("#hit2").get_by_role("button", pressed=True).wait_for()
    page.reload()
    assert page.get_by_role("button", pressed=True).all_inner_texts() == ["Right", "Wrong"]
    judged = store.read(workspace)
    assert judged.questions == (Question.of(query),)
    assert PERSISTS in judged.judgments[0].quote

    page.keyboard.press("j")
    press(page, "Enter")
    chosen, panel = page.locator(".chosen > span"), page.locator("aside:visible")
    assert chosen.inner_text() == PERSISTS
    assert 0 < chosen.bounding_box()["y"] < page.viewport_size["height"]
    assert {"Impact", "It then does the following:"} <= {*panel.locator("dd").all_inner_texts()}
    page.keyboard.press("j")
    page.goto(page.evaluate("location.href").replace("?", "?&"))  # the address has followed
    assert chosen.inner_text() == "The logs are emptied."
    assert "TLP:AMBER" in panel.inner_text()
    outline = page.get_by_role("navigation", name="Outline")
    outline.get_by_role("link", name="Day 7", exact=True).click()
    chosen.filter(has_text="Day 7").wait_for()


def test_one_click_accepts_or_rejects_a_sentences_tag(page, workspace):
    page.goto("/document?id=locker.md")
    page.get_by_text(RANSOM).click()
    tag = page.locator("aside:visible form", has_text="T1486 Data Encrypted")
    for name in ("Reject", "Accept"):
        tag.get_by_role("button", name=name).click()
        tag.get_by_role("button", name=name, pressed=True).wait_for()
        said = Correction("locker.md", "T1486", RANSOM, name.lower())
        assert store.read(workspace).corrections == (said,)
    page.reload()
    assert "confirmed" in tag.inner_text()


def test_a_dropped_report_gets_tags_and_similar_reports_and_is_not_stored(page, workspace):
    def files():
        return {p: p.stat().st_mtime_ns for p in workspace.root.rglob("*") if p.is_file()}

    page.goto("/similar")
    before = files()
    drop = """([text, size]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text, new Uint8Array(size)], "<b>new.md"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop, ["", messages.MAX_REPORT_BYTES + 1])
    assert (
        page.locator("#report").evaluate("e => e.validationMessage") == "That file is over 25 MB."
    )
    with page.expect_navigation():
        page.evaluate(drop, [LOCKER.replace("Sablelock", "Ashlock").replace("AMBER", "RED"), 0])
    assert "TLP:RED · <b>new.md" in page.inner_text("main")
    page.locator("summary", has_text="T1486").click()
    assert page.locator("details[open] blockquote").first.inner_text() == RANSOM
    assert "TLP:AMBER" in page.locator(".hit").first.inner_text()
    assert files() == before

    page.goto("/document?id=thief.md")
    with page.expect_navigation():
        page.get_by_role("link", name="Similar reports").click()
    assert "Sablelock" in titles(page) and "Thief" not in titles(page)


def test_the_limits_of_a_dropped_report(client, workspace, monkeypatch, tmp_path):
    def drop(content, name="new.md"):
        return client.post("/similar", files={"report": (name, content)})

    assert "That file cannot be read" in (answer := drop(b"\0\1\2" * 99, "new.bin")).text
    assert answer.status_code == 400
    assert drop(b"a" * (messages.MAX_REPORT_BYTES + MEGABYTE)).status_code == 413
    for malformed in ({"data": {"report": "x"}}, {"files": {"other": ("a.md", b"x")}}):
        assert client.post("/similar", **malformed).status_code == 400
    with monkeypatch.context() as patch:  # a large file goes to no temporary one
        patch.setattr("tempfile.SpooledTemporaryFile.rollover", None)
        padded = b"<p>It scrambles each ledger.</p><!--%s-->" % (b" " * 9 * MEGABYTE)
        assert "Sablelock" in drop(padded, "new.html").text
    with monkeypatch.context() as patch:
        patch.setattr(similar_page, "MOST_TAGGED", 5)
        assert all(words in drop(LOCKER).text for words in ("this page tags 5", "locker.md"))
    shutil.move(workspace.root / FOLDER, tmp_path / "away")  # as `forget` does
    untagged = drop(LOCKER).text
    shutil.move(tmp_path / "away", workspace.root / FOLDER)
    assert "There is no tagger" in untagged and "Data Encrypted" not in untagged


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_hostile_text_stays_text_on_a_phone(page, client, scheme):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme=scheme)
    named = urlencode({"id": HOSTILE})
    for address in (
        "/",
        f"/?{urlencode({'q': f'decoy {MARKUP}'})}",
        f"/document?{named}&at=1",
        f"/similar?{named}",
    ):
        page.goto(address)
        assert HOSTILE in page.inner_text("main")
        assert page.locator("main img, main script").count() == 0
        links = page.eval_on_selector_all("a", "all => all.map(one => one.origin)")
        assert set(links) == {str(client.base_url)}
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (paper == "rgb(255, 255, 255)") == (scheme == "light")


def test_the_page_works_without_scripts(browser, client, workspace):
    login = {"username": "", "password": "secret"}
    with browser.new_page(http_credentials=login, java_script_enabled=False) as page:
        page.goto(f"{client.base_url}/?q=copies+cookies&source=blog")
        with page.expect_navigation():
            page.locator("#hit2").get_by_role("button", name="Wrong").click()
        assert page.url.endswith("/?q=copies+cookies&source=blog#hit2")
        assert page.locator("#hit2").get_by_role("button", pressed=True).inner_text() == "Wrong"
    store.remove_questions(workspace, [Question.of("copies cookies").id])


def test_a_long_document_comes_in_parts(client, monkeypatch):
    monkeypatch.setattr(document_page, "SENTENCES", 10)
    text = client.get("/document", params={"id": "locker.md", "at": 25}).text
    assert [f'id="s{n}"' in text for n in (19, 20, 29, 30)] == [False, True, True, False]
    assert "at=19#s19" in text and "at=30#s30" in text
    assert "are emptied" in client.get("/document", params={"id": "locker.md", "at": 999}).text


def test_only_the_page_writes_and_a_withdrawn_report_is_nowhere(page, client, workspace):
    form = {"document": "gone.md", "quote": "A walrus was seen", "relevant": "yes"}
    foreign = {"Origin": "https://site.test"}
    for route in ("/?q=walrus", "/similar"):
        assert client.post(route, data=form, headers=foreign).status_code == 403
        assert client.post(route, data=form, auth=("", "guess")).status_code == 401
    assert client.post("/?q=...", data=form).status_code == 400
    assert client.get("/?q=walrus").headers["cache-control"] == "no-store"

    page.goto("/?q=walrus")
    record(workspace, ["gone.md"])
    with page.expect_navigation():
        page.locator("#hit1").get_by_role("button", name="Right").click()
    assert "has left the corpus" in page.get_by_role("alert").inner_text()
    assert Question.of("walrus") not in store.read(workspace).questions
    for route in ("/", "/?q=walrus", "/similar?id=thief.md"):
        assert "gone.md" not in client.get(route).text
    for route in ("/document", "/similar"):
        assert client.get(route, params={"id": "gone.md"}).status_code == 404
