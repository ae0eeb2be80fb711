import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from tests.sources.blog import answer

from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_text
from outlinevec_flows.config.datasets import Dataset, Download
from outlinevec_flows.workspace import datasets
from outlinevec_flows.workspace.datasets import copy_dataset, download_dataset


@pytest.fixture
def publisher(tmp_path):
    site = tmp_path / "site"
    write_text(site / "repo-main" / "docs" / "deep" / "a.md", "wanted")
    write_text(site / "repo-main" / "build.py", "unwanted")
    shutil.make_archive(site / "repo", "gztar", site, "repo-main")
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield site, f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


def dataset(*downloads):
    return Dataset(folder="corpora/x", credit="", licence="", downloads=list(downloads))


def contents(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


def test_files_archives_and_sitemaps_are_downloaded(publisher, tmp_path):
    site, url = publisher
    write_text(site / "pages" / "one" / "index.html", "page")
    places = (f"{url}/pages/one/", f"{url}/pages/gone/", f"{url}/repo-main/build.py")
    listed = "".join(f"<url><loc>{place}</loc></url>" for place in places)
    write_text(site / "sitemap.xml", f'<urlset xmlns="urn:sitemap">{listed}</urlset>')
    wanted = dataset(
        Download(url=f"{url}/repo-main/build.py", into="named.txt"),
        Download(url=f"{url}/repo.tar.gz", members=["docs/*.md"], into="wiki"),
        Download(url=f"{url}/sitemap.xml", members=["pages/*"], sitemap=True),
    )
    download_dataset(wanted, tmp_path / "x")
    assert contents(tmp_path / "x") == {
        "named.txt": "unwanted",
        "wiki/deep/a.md": "wanted",
        "pages/one/index.html": "page",
    }


def test_an_archive_of_archives_is_opened_and_its_dialogues_stay_one_file(publisher, tmp_path):
    site, url = publisher
    write_text(site / "inner/train/talks.txt", "Hi . __eou__\nBye . __eou__\n")
    shutil.make_archive(site / "top/train", "zip", site / "inner", "train")
    shutil.make_archive(site / "all", "zip", site, "top")
    download_dataset(
        dataset(Download(url=f"{url}/all.zip", members=["*/talks.txt"])), tmp_path / "x"
    )
    assert contents(tmp_path / "x") == {"train/talks.txt": "Hi . __eou__\nBye . __eou__\n"}


def test_a_failed_download_leaves_no_half_dataset(publisher, tmp_path):
    _, url = publisher
    parts = (Download(url=f"{url}/repo-main/build.py"), Download(url=f"{url}/gone.txt"))
    with pytest.raises(OutlinevecError, match=r"gone\.txt answered 404"):
        download_dataset(dataset(*parts), tmp_path / "x")
    assert not (tmp_path / "x").exists()


def test_a_local_copy_may_be_a_folder_or_an_archive(tmp_path):
    corpora = tmp_path / "from" / "corpora"
    write_text(corpora / "x" / "a.md", "text")
    copy_dataset(dataset(), corpora.parent, tmp_path / "first")
    shutil.make_archive(corpora / "x", "xztar", corpora, "x")
    shutil.rmtree(corpora / "x")
    copy_dataset(dataset(), corpora.parent, tmp_path / "second")
    assert contents(tmp_path / "first") == contents(tmp_path / "second") == {"a.md": "text"}
    with pytest.raises(OutlinevecError, match="is not there"):
        copy_dataset(dataset(), tmp_path, tmp_path / "third")


def test_a_download_past_the_limit_is_refused(publisher, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets, "MAX_DOWNLOAD_BYTES", 7)
    with pytest.raises(OutlinevecError, match="is over 7 bytes"):
        download_dataset(
            dataset(Download(url=f"{publisher[1]}/repo-main/build.py")), tmp_path / "x"
        )
    assert not (tmp_path / "x").exists()


def test_two_downloads_of_one_name_are_both_fetched(publisher, tmp_path):
    site, url = publisher
    for name in "ab":
        write_text(site / name / "docs" / f"{name}.md", name)
        shutil.make_archive(site / name / "main", "zip", site / name, "docs")
    parts = (Download(url=f"{url}/{name}/main.zip", members=["*.md"]) for name in "ab")
    download_dataset(dataset(*parts), tmp_path / "x")
    assert contents(tmp_path / "x") == {"a.md": "a", "b.md": "b"}


def test_a_mirror_minds_robots_txt_and_is_whole_or_absent(blog, waits, tmp_path):
    listed = "".join(f"<url><loc>{blog.url}/p/{name}</loc></url>" for name in "abc")
    blog.pages = {"/map.xml": f"<urlset>{listed}</urlset>", "/p/a": "A", "/p/b": answer(429)}
    blog.pages |= {"/robots.txt": "User-agent: *\nDisallow: /p/c", "/p/c": "C"}
    wanted = dataset(Download(url=f"{blog.url}/map.xml", members=["p/*"], sitemap=True))
    with pytest.raises(OutlinevecError, match=r"/p/b: HTTP 429.*not kept"):
        download_dataset(wanted, tmp_path / "x")
    assert not (tmp_path / "x").exists()
    blog.pages["/p/b"] = [answer(429, Retry_After="2"), "B"]
    download_dataset(wanted, tmp_path / "x")
    assert contents(tmp_path / "x") == {"p/a/index.html": "A", "p/b/index.html": "B"}
