import json
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.structure import files
from outlinevec_flows.cli.annotate import _readable_lines, annotate

MARKUP = "It injects </script><img src=x onerror=\"document.title='run'\"> and {{ 7*7 }} [red]too."
ESCAPED = MARKUP.replace("<", "&lt;").replace(">", "&gt;")
WORM = f"""<title>The worm | Acme</title><h1>The worm</h1><h2>Spread</h2>
<p>{ESCAPED} It has two ways in:</p>
<ul><li>It uses <a href="/tools/T1">a loader</a> sent by mail.</li>
<li>It copies <a href="/x" title="'&gt;&lt;img src=x&gt; disks">itself</a> to disks.</li></ul>"""


@pytest.fixture
def site(tmp_path):
    folder = tmp_path / "site"
    (folder / "tools/T1").mkdir(parents=True)
    (folder / "worm.html").write_text(WORM)
    (folder / "tools/T1/index.md").write_text("# Mail loader\n\nIt opens attachments.\n")
    (folder / ".hidden.txt").write_text("Not to be read.")
    (folder / "empty.txt").touch()
    return folder


def run(*arguments):
    app = typer.Typer()
    app.command()(annotate)
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


def test_json_lines_for_a_folder(site):
    result = run(site, site / "worm.html", "--json", "--window", "-1", "--window", "+1")
    assert result.exit_code == 0
    assert result.stderr.startswith(f"{site / 'empty.txt'}: empty")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["index"] for row in rows] == [0, 1, 0, 1, 2, 3, 4, 5]
    assert rows[-2] == {
        "document": str(site / "worm.html"),
        "index": 4,
        "role": "list_item",
        "text": "It uses a loader sent by mail.",
        "governors": [
            {"kind": "title", "text": "The worm"},
            {"kind": "heading1", "text": "The worm"},
            {"kind": "heading2", "text": "Spread"},
            {"kind": "list", "text": "It has two ways in:"},
            {"kind": "link", "text": "Mail loader"},
            {"kind": "window-1", "text": "It has two ways in:"},
            {"kind": "window+1", "text": "It copies itself to disks."},
        ],
    }


def test_it_fails_only_when_nothing_is_read(site):
    result = run(site / "empty.txt", site / "missing\x1b[2J.html")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "missing\\x1b[2J.html: unreadable: No such file" in result.stderr


def test_wrong_options_are_refused(site):
    page = site / "worm.html"
    assert run(page, "--json", "--html", site / "out.html").exit_code == 2
    assert isinstance(run(page, "--window", "0").exception, OutlinevecError)
    assert isinstance(run(page, "--html", page).exception, OutlinevecError)
    assert page.read_text() == WORM


def test_the_default_output_shows_text_as_it_is(site):
    lines = [" ".join(line.split()) for line in run(site / "worm.html").stdout.splitlines()]
    assert f"2 body {MARKUP}" in lines
    assert "heading2 Spread" in lines


def test_a_documents_text_cannot_drive_the_terminal():
    text = "a\x1b]0;b\x07\x9b2J\u202e"
    sentence = files.AnnotatedSentence(text, 0, "code", text, (files.Governor("link", text),))
    assert "".join(_readable_lines([sentence])).count(r"a\x1b]0;b\x07\x9b2J\u202e") == 3


def test_the_function_works_in_a_script_without_a_main_guard(site):
    script = site / "script.py"
    script.write_text(
        "from outlinevec.structure.files import annotate\nprint(annotate('worm.html')[0].text)\n"
    )
    output = subprocess.check_output([sys.executable, script], cwd=site, text=True)
    assert output == "The worm\n"


def test_the_function_raises_for_a_bad_file_and_warns_within_a_folder(site):
    with pytest.raises(UnreadableDocument, match=r"empty\.txt"):
        files.annotate(site / "empty.txt")
    with pytest.warns(UserWarning, match=r"empty\.txt"):
        assert len(files.annotate(site)) == 8


@pytest.mark.slow
def test_choosing_a_sentence_lights_up_its_governors(site, tmp_path, page):
    out = tmp_path / "new folder/page.html"
    assert run(site / "worm.html", "--html", out).exit_code == 0
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(out.as_uri())

    def lit():
        return {s.text_content(): s.get_attribute("data-kinds") for s in page.locator(".lit").all()}

    page.keyboard.press("Tab")
    for _ in range(3):
        page.keyboard.press("ArrowDown")
    above = {"The worm": "title heading1", "Spread": "heading2"}
    assert lit() == above | {MARKUP: "window-1"}

    page.get_by_role("option", name="It copies itself").click()
    assert lit() == above | {
        "It has two ways in:": "list",
        "It uses a loader sent by mail.": "window-1",
    }
    colours = "all => all.map(one => getComputedStyle(one).backgroundColor)"
    assert len(set(page.locator(".lit").evaluate_all(colours))) == 4
    assert page.locator("li[data-kind=link] span").text_content() == "'><img src=x> disks"

    page.keyboard.press("Escape")
    assert lit() == {}
    assert page.locator("img").count() == 0
    assert (requests, errors) == ([out.as_uri()], [])
