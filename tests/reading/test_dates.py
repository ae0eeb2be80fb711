import json
import tarfile

import pytest
from tests.reading.sheets import BOLD, Sheet, prose

from outlinevec.reading import read_document
from outlinevec.reading.dating.files import stated_day
from outlinevec.sources.dates import day_in_name

DAY, MONTH = "2022-06-17", "2022-06-01"
PROSE = "The loader was first run on 2 May 2020, and it has sent the keys to a server ever since."
POST = f"<h1>Reed returns</h1>{{}}<p>{PROSE}</p><p>{PROSE}</p>"


def shown(day):
    return day and day.date().isoformat()


def of_text(text, name="a.txt"):
    return shown(stated_day(text.encode(), name))


def of_page(body, head=""):
    return of_text(f"<!doctype html><title>Reed returns</title>{head}<body>{body}", "a.html")


def linked(thing):
    return f"<script type='application/ld+json'>{json.dumps(thing)}</script>"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("June 17, 2022", DAY),
        ("*Friday, 17th of June 2022*", DAY),
        ("**Date:** 2022-06-17", DAY),
        ("- Published: 17-Jun-2022", DAY),
        ("Posted by the [research team](/team) on Jun. 17, 2022 at 4:10 pm", DAY),
        ("By the lab | 17/06/2022 | 4 min read", DAY),
        ("Updated 3 July 2022 • Published 17 June 2022", DAY),
        ("Publié le 17 juin 2022", DAY),
        ("17. Juni 2022", DAY),
        ("2022年6月17日", DAY),
        ("June 2022", MONTH),
        ("Published 06/07/2022", None),
        ("June 17, 2999", None),
        ("Compile time: 2022-06-17", None),
        ("First seen\n\nJune 17, 2022", None),
        ("Attacks Since June 17, 2022", None),
        ("On June 17, 2022, it struck.", None),
        ("Used by Reed on June 17, 2022", None),
        ("The loader came back to the same servers on\nJune 17, 2022.", None),
        ("January - June 2022", None),
        ("June 14-17, 2022", None),
        ("- 17 June 2022", None),
        ("```\n2022-06-17\n```", None),
        ("https://b.example/2022/06/17/other", None),
        ("## 1 June 2022\n\nIt began.\n\n## 2 June 2022\n\nIt grew.\n\n## 3 June 2022", None),
        (f"{PROSE}\n\n{PROSE}\n\nJune 17, 2022", None),
    ],
)
def test_the_line_under_the_title(line, expected):
    assert of_text(f"# Reed returns\n\n{line}\n\n{PROSE}\n", "a.md") == expected


@pytest.mark.parametrize("title", ["Reed incident", "New loader discovered"])
def test_a_title_is_not_the_label_of_the_date_under_it(title):
    assert of_text(f"# {title}\n\n{DAY}\n\n{PROSE}\n", "a.md") == DAY
    assert of_page(f"<h1>{title}</h1><p>June 17, 2022</p><p>{PROSE}</p>") == DAY


@pytest.mark.parametrize(
    "body",
    [
        POST.format("<time itemprop=datePublished content=2022-06-17T01:00:00Z>Friday</time>"),
        POST.format("") + "<span itemprop='dateCreated datePublished'>June 17, 2022</span>",
        POST.format("<p>Text." * 40_000) + linked({"@graph": [{"datePublished": DAY}]}),
        POST.format("") + linked({"datePublished": DAY, "comment": {"datePublished": "2023-1-9"}}),
        POST.format("") + "<meta name=DC.date.issued content=2022-06-17>",
        POST.format("<p>By the lab · <time datetime=2022-06-17>last week</time>"),
        "<div>Monday, 9 January 2023</div>" + POST.format("<div>17 June 2022</div>"),
        "<h2>Friday, June 17, 2022</h2>" + POST.format(""),
        POST.format("<p>June 17, 2022, 11 pm") + linked({"datePublished": "2022-06-18T06:00Z"}),
        POST.format("") + "<link rel=canonical href=https://b.example/2022/06/17/reed/>",
    ],
    ids=range(10),
)
def test_a_page_states_its_date_anywhere(body):
    assert of_page(body) == DAY


@pytest.mark.parametrize(
    "other",
    [
        "<aside><a href=/b>Another post</a><time datetime=2022-06-17>June 17</time></aside>",
        "<div class=comment>By a reader on June 17, 2022</div>",
        "<footer>© 2022 <meta itemprop=copyrightYear content=2022></footer>",
        linked({"@type": "ItemList", "itemListElement": [{"datePublished": DAY}]}),
        "<meta property=article:modified_time content=2022-06-17>",
    ],
)
def test_the_dates_of_other_things_are_not_a_pages(other):
    assert of_page(POST.format("") + other) is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("---\r\ntitle: A\r\ndate: '2012-05-07T17:02:01Z'\r\n---\r\nText.", "2012-05-07"),
        ("+++\ndate = 2020-01-31\n+++\nText.", "2020-01-31"),
        ('<html><meta property="article:published_time" content="2021-03-04">', "2021-03-04"),
        ("---\nupdate: 2020-01-31\n---\nIts date: 2020-01-31 or so", None),
        ("---\ndate: 03/04/2021\n---\n", None),
    ],
)
def test_fields_in_any_encoding(text, date, encoding):
    assert shown(stated_day(text.encode(encoding), "post")) == date


def test_events_rules_rows_and_saved_pages():
    event = {"Event": {"info": "Reed", "date": DAY, "timestamp": "1700000000", "Attribute": []}}
    row = {"outlinevec": "record", "title": "", "text": f"Reed\n{DAY}\n{PROSE}"}
    saved = (
        "From: <Saved by Blink>\nSubject: Reed\nDate: Mon, 9 Jan 2023 10:00:00 -0000\n"
        f"MIME-Version: 1.0\nContent-Type: text/html\n\n{POST.format(DAY)}"
    )
    assert of_text(json.dumps(event), "a.json") == of_text(json.dumps(row), "a") == DAY
    assert of_text(f'rule Reed {{\n  meta:\n    date = "{DAY}"\n}}', "a.yar") == DAY
    assert of_text(saved, "a.mhtml") == DAY
    assert of_text(f"seen\n{DAY}\n", "a.csv") is None


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        *((f"lab_{day}_reed.txt", DAY) for day in ("2022-06-17", "20220617", "2022_06_17")),
        ("2020-01-02/Reed 17 June 2022.pdf", DAY),
        ("reed-June2022-v2.pdf", MONTH),
        ("2022/06/17/reed/index.html", DAY),
        *((name, None) for name in ("20220617.txt", "CVE-2022-0617.md", "06-07-2022.pdf")),
        ("from-2022-06-01-to-2022-06-17.pdf", None),
    ],
)
def test_a_name(path, expected):
    assert shown(day_in_name(path)) == expected


def of_pdf(under="", creator="", header="", footer="", pages=2, link=""):
    """Its metadata says 1 January 2000."""
    sheet = Sheet(invariant=True)
    sheet.canvas.setCreator(creator)
    for page in range(1, pages + 1):
        sheet.at(30, 770, header, size=8)
        sheet.at(30, 20, footer and f"{footer} {page}/{pages}", size=8)
        if page == 1:
            sheet.heading("Reed returns again", 24, BOLD)
            sheet.paragraph(under)
            sheet.canvas.linkURL(link or "https://b.example/", (0, 0, 9, 9))
        for seed in range(4):
            sheet.paragraph(f"{prose(seed + 4 * page)} {PROSE}")
        sheet.page()
    return read_document(sheet.data(), "a.pdf").date


@pytest.mark.parametrize("pages", [1, 3])
@pytest.mark.parametrize("header", ["1/23/2023, 9:41 AM", "23.01.2023", "January 1, 2000"])
def test_a_printed_page_is_not_dated_by_its_printing(header, pages):
    margins = {"header": header, "footer": "https://b.example/reed", "pages": pages}
    assert of_pdf(**margins) is None
    assert of_pdf("By the lab on June 17, 2022", **margins) == DAY


def test_a_page_may_be_printed_on_the_day_of_its_byline():
    assert of_pdf("January 1, 2000", "Safari") == "2000-01-01"


def test_a_cover_outranks_the_metadata_which_only_completes_a_stated_year():
    assert of_pdf("Published 17 June 2022", "Word") == DAY
    assert of_pdf("June 2022") == MONTH
    assert of_pdf("2000 edition", "Word") == "2000-01-01"
    assert of_pdf("2000 edition", "Safari") is of_pdf("1999 edition", "Word") is None
    assert of_pdf("", "Word") is None


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("2022/06/17/reed-returns-again/", DAY),
        ("2022/06/17/reed-returns/", None),
        ("uploads/2000/01/shot.png", "2000-01-01"),
        ("uploads/1999/11/shot.png", None),
    ],
)
def test_a_printed_post_is_dated_by_its_own_address_or_between_pictures_and_printing(
    link, expected
):
    assert of_pdf(creator="Safari", link=f"https://b.example/{link}") == expected


@pytest.mark.slow
def test_real_reports(data_dir):
    with tarfile.open(data_dir / "reports.tar.xz") as archive:
        files = {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}
    pages = [stated_day(data, name) for name, data in files.items() if name.endswith(".html")]
    assert sum(map(bool, pages)) >= 0.9 * len(pages) > 0
    dates = {
        name.rpartition("/")[2]: read_document(data, name).date
        for name, data in files.items()
        if name.endswith(".pdf") and len(data) < 400_000
    }
    assert dates["Aurora_HBGARY_DRAFT.pdf"] == "2010-01-27"
    assert dates["NYTimes_Attackers_Evolve_Quickly.pdf"] == "2013-08-01"  # printed a year later
