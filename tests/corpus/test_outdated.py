"""Training data in an earlier format is rebuilt, and never read."""

import pytest

from outlinevec.corpus.pairs import Pairs
from outlinevec.corpus.recurrent.examples import PreparedCorpus
from outlinevec.corpus.sections import read_sections
from outlinevec.corpus.word_pairs import WordPairs
from outlinevec.errors import OutlinevecError
from outlinevec_flows.config.files import read_retraining
from outlinevec_flows.config.params import read_params
from outlinevec_flows.updates import arrivals, intake
from outlinevec_flows.updates.preparation import is_outdated, rebuild_outdated
from outlinevec_flows.workspace.upgrades import upgrade


def test_the_first_releases_data_is_refused_until_it_is_rebuilt(used):
    readers = dict.fromkeys((WordPairs.open, read_sections, PreparedCorpus.open), used.prepared)
    for read, folder in {**readers, Pairs.open: used.pairs}.items():
        with pytest.raises(OutlinevecError, match="has format 1"):
            read(folder)
    fates = (used.prepared / "documents.json").read_text()

    rebuild_outdated(used, read_params(used))
    assert not is_outdated(used)
    assert (used.prepared / "documents.json").read_text() == fates
    assert len(WordPairs.open(used.prepared).pairs) > 100
    assert Pairs.open(used.pairs).counts()["passage"] > 50
    assert any(section.query for section in read_sections(used.prepared))


def test_the_second_releases_pairs_are_rebuilt(used_6cce996):
    assert is_outdated(used_6cce996)
    rebuild_outdated(used_6cce996, read_params(used_6cce996))
    assert Pairs.open(used_6cce996.pairs).counts()["heading"] > 10


def test_the_first_documents_after_an_upgrade_are_screened(used):
    upgrade(used)
    params = read_params(used)
    posts = params.sources[0].location(used)
    (posts / "new.md").write_text("# Update\n\nThe loader is back with a new name.")
    (posts / "junk.md").write_text(
        "# 更新\n\n" + "攻击者利用服务器中的漏洞 将恶意 代码 载入 网络。\n\n" * 12
    )
    intake.take_in(used, params, remote=False)
    new = arrivals.examine(used, params, read_retraining(used))
    assert (len(new.documents), sum(new.quarantined.values())) == (1, 1)
