import re

import pytest

from outlinevec import searching
from outlinevec.evaluation.judgments import store
from outlinevec.evaluation.judgments.records import Question
from outlinevec.judging.panel import SYSTEMS, Panel
from outlinevec.serving.app import Offer
from outlinevec.serving.served import Registry
from outlinevec.workspace import Workspace

pytestmark = pytest.mark.slow

FIRST = Question.of("how does the loader persist <img src=x onerror=alert(1)>")
SECOND = Question.of("stolen browser cookies")


@pytest.fixture
def workspace(trained):
    return Workspace(trained.root)


@pytest.fixture
def offer(workspace):
    return Offer(Registry(workspace), workspace)


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_a_question_is_judged_by_keyboard_on_a_phone_with_the_key(
    serving, offer, workspace, browser
):
    login = {"username": "", "password": "secret"}
    size = {"width": 360, "height": 700}
    with (
        serving(offer, "secret") as client,
        browser.new_page(http_credentials=login, viewport=size) as page,
    ):
        asked, faults = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        page.goto(f"{client.base_url}/judge")
        page.get_by_label("Add questions").press_sequentially(f"{FIRST.text}\n{SECOND.text}")
        with page.expect_navigation():
            page.get_by_role("button", name="Add").click()
        press(page, "j")
        assert page.locator("h1").inner_text() == FIRST.text
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert not re.search("champion|bm25", page.content())

        press(page, "n")
        press(page, "b")
        assert page.get_by_role("button", pressed=True).inner_text().startswith("Does not")
        press(page, "y")
        press(page, "s")
        while page.locator("blockquote").count():
            press(page, "n")
        press(page, "j")
        assert page.locator("h1").inner_text() == SECOND.text

        page.goto(f"{client.base_url}/judge/{FIRST.id}")  # only the skipped one is asked again
        assert page.title().startswith("Hit 2 of")
        assert faults == []
        assert all(url.startswith(str(client.base_url)) for url in asked)

    panel = Panel(workspace)
    [known, _], pool = panel.resolved(store.read(workspace)), panel.pool(FIRST, 5)
    assert (known.right, known.wrong) == ({pool[0]}, set(pool[2:]))


def test_the_pool_has_each_systems_first_hits_and_begins_where_they_differ(workspace):
    panel, (a, b, c, d) = Panel(workspace), (("posts/brinelatch.md", n) for n in range(4))
    panel.rankings = lambda _: dict(
        zip(SYSTEMS, [[a, b], [a, b], [c, a, b, d], [a, b]], strict=True)
    )
    assert panel.pool(FIRST, 3) == [c, a, b]


def test_only_the_servers_own_page_writes(serving, offer, workspace, page):
    store.add(workspace, [FIRST])
    form = {"document": "posts/brinelatch.md", "quote": "Brinelatch", "relevant": "yes"}
    route = f"/judge/{FIRST.id}"
    with serving(offer, "secret") as client:
        assert client.post(route, data=form).status_code == 401
        assert client.post(route, data=form, auth=("", "guess")).status_code == 401
        client.auth = ("", "secret")
        for foreign in ({"Origin": "https://site.test"}, {"Sec-Fetch-Site": "same-site"}):
            assert client.post(route, data=form, headers=foreign).status_code == 403
        assert client.post(route, data={**form, "quote": "never said so"}).status_code == 409
        assert client.post(route, data={**form, "relevant": "maybe"}).status_code == 400
        assert client.post("/judge/unknown", data=form).status_code == 400
        assert "There is no such question" in client.get("/judge/unknown").text
    with serving(offer) as client, serving(offer) as other:
        fields = "".join(f'<input name="{name}" value="{value}">' for name, value in form.items())
        body = f'<form method="post" action="{client.base_url}{route}">{fields}<button></form>'
        page.route("**/lure", lambda found: found.fulfill(body=body, content_type="text/html"))
        page.goto(f"{other.base_url}/lure")
        with page.expect_response(f"**{route}") as answer:
            page.click("button")
        assert answer.value.status == 403
        assert store.read(workspace).judgments == ()
        assert client.post(route, data=form).status_code == 303
    assert len(store.read(workspace).judgments) == 1


def test_two_people_get_two_questions_and_nobody_a_withdrawn_hit(serving, offer, workspace):
    store.add(workspace, [FIRST, SECOND])
    with serving(offer) as client:
        first, second = (client.get("/judge/next", follow_redirects=True) for _ in range(2))
        assert (FIRST.id in first.url.path, SECOND.id in second.url.path) == (True, True)
        [document] = re.findall(r'name="document" value="(.*?)"', first.text)
        searching.withdraw(workspace, [document])
        shown = [client.get(first.url.path, params={"at": n}).text for n in range(20)]
        assert "<blockquote" in shown[0]
        assert not any(document in text for text in shown)
