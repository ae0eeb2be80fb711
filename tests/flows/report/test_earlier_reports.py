import pytest
from lxml import html

from outlinevec_flows.report.earlier import remove_quotes


@pytest.mark.parametrize("release", ["used", "used_6cce996"])
def test_an_earlier_releases_reports_lose_their_terms_and_quotes(release, request):
    workspace = request.getfixturevalue(release)
    pages = [workspace.report, *workspace.state.glob("artifacts/**/*report.html")]

    def sections():
        return {name for page in pages for name in html.parse(page).xpath("//section/@id")}

    before = sections()
    assert remove_quotes(workspace) == [
        f"the corpus's terms and quotes were removed from {len(pages)} reports"
    ]
    assert before - sections() == {"terms", "queries"}
    assert not any("<bdi>" in page.read_text() or "<dt" in page.read_text() for page in pages)
    assert remove_quotes(workspace) == []
