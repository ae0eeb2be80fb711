import pytest
from tests.reading.test_docx import package, paragraph, run

from outlinevec.reading.docx import read_docx

MATH = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'


def math(content):
    return content if "<" in content else f"<m:r><m:t>{content}</m:t></m:r>"


def form(name, settings=None, **arguments):
    properties = "".join(f'<m:{key} m:val="{value}"/>' for key, value in (settings or {}).items())
    inner = "".join(f"<m:{key}>{math(content)}</m:{key}>" for key, content in arguments.items())
    return f"<m:{name}><m:{name}Pr>{properties}</m:{name}Pr>{inner}</m:{name}>"


def raised(text, properties='<w:vertAlign w:val="superscript"/>'):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def read(content, **parts):
    return read_docx(package(paragraph(content), **parts)).blocks[0].text


@pytest.mark.parametrize(
    ("equation", "expected"),
    [
        (form("sSup", e="2", sup="128"), "2^128"),
        (form("sSup", e="10", sup="-9"), "10^-9"),
        (form("sSup", e="2", sup="n-1"), "2^(n-1)"),
        (form("sSup", e="2", sup=form("sSup", e="2", sup="k")), "2^(2^k)"),
        (form("sSup", e=form("d", e="a+b"), sup="2"), "(a+b)^2"),
        (math("3") + form("sSup", e="x", sup="2") + math("y"), "3x^2 y"),
        (math("3") + form("sSup", e="2", sup="8"), "3 2^8"),
        (form("sSubSup", e="k", sub="i", sup="′"), "k_i′"),
        (form("f", num="n+1", den="2k"), "(n+1)/(2k)"),
        (math("1") + form("f", num="1", den="2"), "1 1/2"),
        (form("d", e=form("f", {"type": "noBar"}, num="n", den="k")), "(n choose k)"),
        (form("rad", deg="", e="n+1"), "√(n+1)"),
        (form("rad", deg="3", e="n"), "n^(1/3)"),
        (form("d", {"begChr": "⌈", "endChr": "⌉"}, e="x"), "⌈x⌉"),
        (form("nary", {"chr": "∑"}, sub="i=1", sup="n", e="i"), "∑_(i=1)^n i"),
        (form("nary", sub="", sup="", e="f"), "∫ f"),
        (form("func", fName=form("sSub", e="log", sub="2"), e="n"), "log_2(n)"),
        (form("limLow", e="lim", lim="n→∞"), "lim_(n→∞)"),
        (form("acc", e="p"), "p\u0302"),
        (
            "<m:m>" + f"<m:mr><m:e>{math('1')}</m:e><m:e>{math('0')}</m:e></m:mr>" * 2 + "</m:m>",
            "1, 0; 1, 0",
        ),
        (f"<w:del>{math('7')}</w:del><w:ins>{math('8')}</w:ins>", "8"),
    ],
)
def test_an_equation_reads_as_linear_text(equation, expected):
    content = f"{run('It costs ')}<m:oMath {MATH}>{equation}</m:oMath>{run(' steps.')}"
    assert read(content) == f"It costs {expected} steps."


def test_the_lines_of_a_displayed_equation_stay_apart():
    lines = "".join(f"<m:oMath>{math(line)}</m:oMath>" for line in ("a=1", "2b=4"))
    assert read(f"{run('So')}<m:oMathPara {MATH}>{lines}</m:oMathPara>") == "So a=1; 2b=4"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (run("2") + raised("6") + raised("4"), "2^64"),
        (run("10") + raised("−3"), "10^−3"),
        (run("2") + raised("n+1"), "2^(n+1)"),
        (run("O(n") + raised("2") + run(")"), "O(n^2)"),
        (run("1") + raised("st"), "1st"),
        (run("2") + raised("e"), "2e"),
        (run("a loader") + raised("3"), "a loader3"),
        (run("in 2021") + raised("*"), "in 2021*"),
    ],
)
def test_a_superscript_is_a_power_only_after_a_number_or_a_variable(content, expected):
    assert read(run("See ") + content) == f"See {expected}"


@pytest.mark.parametrize(("name", "expected"), [("Power", "8^2"), ("footnote reference", "82")])
def test_a_character_style_may_raise_a_run(name, expected):
    styles = (
        f'<w:style w:type="character" w:styleId="Up"><w:name w:val="{name}"/>'
        '<w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>'
    )
    assert read(run("8") + raised("2", '<w:rStyle w:val="Up"/>'), styles=styles) == expected
