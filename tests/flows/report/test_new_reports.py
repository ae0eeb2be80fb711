"""The page with quotes lists what a run has added."""

from lxml import html

from outlinevec.sources.manifest import Entry, write_manifest
from outlinevec.storage import write_text
from outlinevec_flows.report.publishing import WITH_QUOTES
from outlinevec_flows.stages import promote
from outlinevec_flows.updates.arrivals import mark_learned
from outlinevec_flows.workspace.creation import create_workspace

OLD = {"blog/wiper": ["Wiper", "The wiper encrypts the disk and overwrites the boot record."]}
NEW = {
    "blog/digest": ["Digest", OLD["blog/wiper"][1]],
    "blog/<i>stealer": ["Stealer", "The stealer takes browser cookies and saved passwords."],
}


def test_new_reports_are_listed_and_a_repeat_names_what_it_repeats(
    put_corpus, small_model, tmp_path
):
    workspace = create_workspace(tmp_path / "w", "sample", [])
    with workspace.params.open("a") as params:
        params.write("search: {model: models/mine}\n")
    small_model().save(workspace.models / "mine")
    put_corpus(workspace.corpus, OLD | NEW, markings={"blog/<i>stealer": "TLP:AMBER"})
    write_text(page := workspace.reports / WITH_QUOTES, "<main><!-- new reports --></main>")

    def listed(documents):
        write_manifest(workspace.manifest, [Entry(name, name, "blog", name) for name in documents])
        promote._list_new(workspace)
        mark_learned(workspace)
        reports = html.fromstring(page.read_text()).xpath("//*[@id='new']/div")
        return [" ".join(one.text_content().split()) for one in reports]

    assert listed(OLD) == []  # in a first run, all would be new
    assert listed(OLD | NEW) == [
        "[TLP:AMBER] On <i>stealer undated, blog/<i>stealer",
        "On digest undated, blog/digest Only repeats blog/wiper",
    ]
