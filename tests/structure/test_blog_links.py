"""Links in the source files of Jekyll, Hugo, MkDocs and Obsidian."""

import pytest

from outlinevec.structure.files import annotate_paths

PAGES = {
    "_posts/2021-03-04-first-look.md": "title: First",
    "_posts/2022-09-09-first-look.md": "title: First again",
    "_posts/2021-04-10-tickets.md": (
        "title: Tickets\npermalink: /research/t41/\nredirect_from: [/b7]"
    ),
    "content/notes/bundle/index.md": "title: Bundle\nslug: a-long-lost-note",
    "content/a/overview.md": "title: Overview",
    "content/b/hooks/index.en.md": "title: Hooks",
    "docs/blog/posts/n1.md": "title: Big news",
    "vault/Loader notes.md": "title: Loader | Part 2\naliases: [Reed]",
}
LINKS = {
    "[a](/2021/03/04/first-look.html)": "First",
    "[a](/news/2022/09/10/first-look/#part)": "First again",
    "[a](https://blog.example/2021/03/04/first-look/)": "First",
    "[a]({{ site.baseurl }}{% post_url 2022-09-09-first-look %})": "First again",
    "[a]({{ '/research/t41/' | prepend: site.baseurl }})": "Tickets",
    "[a](/b7/)": "Tickets",
    '[a]({{< relref "bundle" >}})': "Bundle",
    '[a]({{< ref path="/notes/bundle/index.md#x" lang="en" >}})': "Bundle",
    "[a](/2020/a-long-lost-note/)": "Bundle",
    "[a]({{< ref overview.md >}})": "Overview",
    "[[loader notes#Use|a]]": "Loader | Part 2",
    "[[Reed|a]]": "Loader | Part 2",
    '[a]({{< ref "hooks" >}})': "Hooks",
    "[a](blog/2024/03/04/big-news/)": "Big news",
    "[a](/blog/tickets/)": "Tickets",
    "[a](/tags/tickets/)": None,
    "[a](/2019/01/01/first-look/)": None,
    "[a](/first-look/)": None,  # which of the two?
    "[a](../b/overview.md)": None,
    "[a](https://other.example/overview)": None,
}


@pytest.fixture(scope="module")
def sentences(tmp_path_factory):
    home = tmp_path_factory.mktemp("blog")
    files = {name: f"---\n{matter}\n---\nText." for name, matter in PAGES.items()}
    files["about.md"] = "# About\n\n" + "\n\n".join(f"See {link} now." for link in LINKS)
    files["about.md"] += "\n\nRun `[[ x ]]` and [[Reed]]. ![[shot.png]]"
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    return annotate_paths([home]).read[str(home / "about.md")]


@pytest.mark.parametrize(("place", "link"), list(enumerate(LINKS, 1)))
def test_a_link_reaches_its_page_or_none(sentences, place, link):
    assert sentences.sentences[place].text == "See a now."
    reached = [edge.text for edge in sentences.dependencies if edge.target == place and edge.linked]
    assert reached == list(filter(None, [LINKS[link]]))


def test_a_wiki_link_shows_its_name_and_code_is_left_alone(sentences):
    assert sentences.sentences[-1].text == "Run [[ x ]] and Reed."
