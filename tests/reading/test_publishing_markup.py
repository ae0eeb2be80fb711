import pytest

from outlinevec.reading import read_document
from outlinevec.structure import annotate_document
from outlinevec.structure.sentences import split_sentences

MENU = "<nav>" + "".join(f'<a href="/{n}">Menu {n}</a>' for n in range(9)) + "</nav>"
BODY = "<p>The crew stayed on the network for nine days and touched nothing at all.</p>" * 5
ADVISORY = """Summary
-------

The gateway accepts a forged ticket. Anyone can make one
at home. No login is needed for that.

  $ gw --check /etc/gw.conf | grep -v ^#
"""


def shown(text, name="a.html"):
    document = read_document(text.encode(), name)
    sentences = annotate_document(document, name).sentences
    return [f"{s.role}: {s.text}" for s in sentences if "nine days" not in s.text]


def page(inside, after=""):
    html = f"<html><title>Reed</title>{MENU}<article><h1>Reed</h1>{inside}</article>{after}</html>"
    return shown(html)[1:]


@pytest.mark.parametrize(
    "opening",
    [
        '<section id="cookie-theft"><h2>Theft of sessions</h2>',
        '<div class="box cookieTheft"><h2>Theft of sessions</h2>',
        '<section></section><section id="social-engineering"><h2>Theft of sessions</h2>',
    ],
)
def test_a_section_about_what_chrome_is_named_after_stays(opening):
    banner = '<div id="cookie-notice-bar"><h3>A notice</h3><p>We store cookies.</p></div>'
    assert page(f"{BODY}{opening}<p>It copies them.</p>", banner) == [
        *("heading: Theft of sessions", "body: It copies them.")
    ]


def test_the_lead_stays_and_a_byline_does_not():
    above = '<p class="byline">It was written by our own night desk.</p>'
    lead = "A quiet crew has come back after two years."
    assert page(f'{above}<div>{lead}</div><div class="post-body">{BODY}</div>') == [f"body: {lead}"]


@pytest.mark.parametrize(
    "fold",
    [
        '<h3><button aria-controls="a">Is it fixed?</button></h3><div id="a" hidden>{}</div>',
        '<button data-bs-target="#a">Is it fixed?</button>'
        '<div id="a" style="display:none">{}</div>',
        '<div class="faq-item"><div>Is it fixed?</div><div class="hidden">{}</div></div>',
        '<button class="accordion">Is it fixed?</button><div style="display:none">{}</div>',
        '<p><a data-toggle="collapse" href="#a">Is it fixed?</a></p><div id="a">{}</div>',
    ],
)
def test_an_accordions_answers_stand_under_their_questions(fold):
    unseen = "<div hidden><p>This one is never shown.</p></div>"
    assert page(BODY + fold.format("<p>Yes, since March.</p>") + unseen) == [
        *("heading: Is it fixed?", "body: Yes, since March.")
    ]


def test_shortcodes_leave_their_caption_and_stay_in_code():
    code = '[caption width="6"]<img src="a"> The calls.[/caption]'
    assert page(f'{BODY}<p>{code}[gallery ids="1,2"]</p><pre>[vc_row]</pre>') == [
        *("caption: The calls.", "code: [vc_row]")
    ]
    assert shown(f"# A\n\n{code}\n", "a.md")[1:] == ["caption: The calls."]


def test_a_drop_capital_joins_its_word():
    assert page(f'<p class="first">“R</p><p>eed came back on Sunday.</p>{BODY}') == [
        "body: “Reed came back on Sunday."
    ]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<p><span class="dropcap">B</span>\n ackups failed.</p>', "Backups failed."),
        ("<p>[dropcap]B[/dropcap]ackups failed.</p>", "Backups failed."),
        ("<div>A</div><p>crew came back.</p>", "A crew came back."),
        ("<div>A</div><p>ttackers came back.</p>", "Attackers came back."),
    ],
)
def test_a_drop_capital_in_other_markup(markup, text):
    assert page(markup + BODY) == [f"body: {text}"]


@pytest.mark.parametrize("name", ["dek", "teaser-text", "post__intro"])
def test_a_lead_that_is_named_so_stays_whole_even_without_a_full_stop(name):
    lead = ["A quiet crew has come back after two years", "It has broken into a ferry operator."]
    inside = "".join(f"<p>{text}</p>" for text in lead)
    found = page(f'<div class="{name}">{inside}</div><div class="post-body">{BODY * 3}</div>')
    assert found == [f"body: {text}" for text in lead]


def test_a_signed_advisory_loses_its_armour():
    signed = (
        "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{}\n"
        "-----BEGIN PGP SIGNATURE-----\n\niQIzBAEB\n=abcd\n-----END PGP SIGNATURE-----\n"
    ).format(ADVISORY.replace("\n-", "\n- -"))
    for name, form in (("a.md", "# A\n```\n{}```"), ("a.txt", "{}")):
        assert shown(form.format(signed), name) == shown(form.format(ADVISORY), name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.html", "---\ntitle: A | B\n---\n<div>\n\n    <p>It {% raw %}runs.</p></div>"),
        ("a.md", '{\n  "title": "A | B"\n}\nIt runs.'),
        ("a.md", "---\ntitle: A | B\n---\n> [!tip]-\n> It runs. ^b4e1\n\n%%Not shown.%%"),
    ],
)
def test_a_generators_own_syntax_is_no_text(name, text):
    assert shown(text, name) == ["title: A | B", "body: It runs."]


def test_ligatures_become_letters_and_links_keep_their_words():
    [block] = read_document(
        "<p>The &#xFB01;rst oﬃce <a href='b'>ﬂaw</a>.".encode(), "a.html"
    ).blocks
    [link] = block.links
    assert (block.text, block.text[link.start : link.end]) == ("The first office flaw.", "flaw")


@pytest.mark.parametrize(
    ("name", "form"), [("a.md", "# A\n```\n{}```"), ("a.html", "<h1>A</h1><pre>{}</pre>")]
)
def test_prose_in_a_listing_is_prose_and_commented_code_is_code(name, form):
    assert shown(form.format(ADVISORY), name)[1:] == [
        *("heading: Summary", "body: The gateway accepts a forged ticket."),
        *("body: Anyone can make one at home.", "body: No login is needed for that."),
        "code: $ gw --check /etc/gw.conf | grep -v ^#",
    ]
    program = "# It checks the ticket. It is slow. It may fail on a bad day.\ncheck(ticket)\n"
    assert shown(form.format(program), name)[1:] == [f"code: {program.strip()}"]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Varn et al. [2019] showed it. Nobody cared.", 2),
        ("As in Varn et al. [3] and others, it fails.", 1),
        ("It came at 3 p.m. UTC on Sunday. It left at 9 a.m. Moscow time.", 2),
        ("It left at 4 p.m. The gate was shut.", 2),
    ],
)
def test_a_citation_or_a_time_zone_goes_on_with_its_sentence(text, count):
    assert len(split_sentences(text)) == count
