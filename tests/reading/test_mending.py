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
