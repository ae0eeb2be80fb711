import json

import pytest
from tests.tagging.conftest import catalog, tagger  # noqa: F401
from tests.tagging.test_corpus_tags import RANSOM, SHELL, WEATHER, workspace  # noqa: F401

from outlinevec.evaluation.judgments import store
from outlinevec.evaluation.judgments.records import Correction
from outlinevec.searching import withdraw
from outlinevec.serving.app import Offer
from outlinevec.serving.served import Registry

LOCKER = "blog/locker"


@pytest.fixture
def offer(workspace):  # noqa: F811
    return Offer(Registry(workspace), workspace)


@pytest.mark.slow
def test_tags_are_corrected_and_handed_over_on_a_phone(serving, offer, browser):
    login, size = {"username": "", "password": "secret"}, {"width": 360, "height": 700}
    with (
        serving(offer, "secret") as client,
        browser.new_page(http_credentials=login, viewport=size) as page,
    ):

        def then(action, *arguments):
            with page.expect_navigation():
                action(*arguments)

        def section(name):
            return page.get_by_role("region", name=name)

        faults = []
        page.on("console", lambda message: faults.append(message.text))
        page.goto(f"{client.base_url}/tags?find=LOCK")
        then(page.get_by_role("link", name=LOCKER).click)
        assert RANSOM in section("T1486").locator("blockquote").inner_text()
        assert "nearest example: Quill scrambles" in section("T1486").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") == 360

        first = page.locator("section").first.get_attribute("aria-label")
        then(page.keyboard.press, "y")
        assert "confirmed" in section(first).inner_text()
        then(page.keyboard.press, "n")
        assert page.locator("section").count() == 1
        then(page.get_by_role("button", name="Accept after all").click)
        assert page.locator("section b.yes").count() == 2

        then(section("T1059.006").get_by_role("button", name="Reject").click)
        page.get_by_label(WEATHER).check()  # whose markup is text
        page.get_by_label("The tag's id").fill("t1486")
        then(page.keyboard.press, "Enter")
        then(section("T1486").locator("blockquote", has_text=RANSOM).get_by_role("button").click)

        with page.expect_download() as saved:
            page.get_by_role("link", name="Navigator layer").click()
        assert saved.value.suggested_filename == "TLP-AMBER-locker.layer.json"
        [technique] = json.loads(saved.value.path().read_text())["techniques"]
        assert (technique["techniqueID"], technique["comment"]) == ("T1486", WEATHER)
        assert faults == []
    assert Correction(LOCKER, "T1486", WEATHER, "add") in store.read(offer.workspace).corrections


def test_what_is_refused(serving, offer):
    form = {"document": LOCKER, "tag": "T1486", "verdict": "add", "quote": SHELL}
    with serving(offer, "secret") as client:
        assert client.post("/tags", data=form).status_code == 401
        client.auth = ("", "secret")
        foreign = {"Origin": "https://site.test"}
        assert client.post("/tags", data=form, headers=foreign).status_code == 403
        faults = {"tag": 400, "verdict": 400, "document": 404, "quote": 409}
        for field, status in faults.items():
            assert client.post("/tags", data={**form, field: "other"}).status_code == status
        assert store.read(offer.workspace).corrections == ()

        asked = {"document": LOCKER}
        assert client.get("/tags/csv", params=asked).headers["cache-control"] == "no-store"
        assert client.get("/tags/pdf", params=asked).status_code == 404
        withdraw(offer.workspace, [LOCKER])
        assert {client.get(p, params=asked).status_code for p in ("/tags", "/tags/csv")} == {404}
        assert LOCKER not in client.get("/tags").text
