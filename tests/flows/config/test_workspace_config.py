from pathlib import Path

import pytest

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import check_workspace
from outlinevec_flows.workspace.creation import create_workspace

ROOT = Path(__file__).parents[3]


@pytest.fixture
def workspace(tmp_path):
    return create_workspace(tmp_path / "w", "sample", [])


@pytest.mark.parametrize("profile", [path.stem for path in ROOT.glob("configs/profiles/*.yaml")])
def test_every_profile_is_valid(tmp_path, profile):
    assert check_workspace(create_workspace(tmp_path, profile, [])).profile == profile


def test_the_repository_is_a_workspace():
    assert check_workspace(Workspace.at(ROOT)).train


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("params.yaml", "min_count", "min_cuont", "prepare: unknown key 'min_cuont'; did you mean"),
        (
            "params.yaml",
            "seed: 0",
            "seed: zero",
            "seed: found 'zero', but it should be a valid int",
        ),
        ("params.yaml", "min_count: 2", "min_count: '2'", "prepare.min_count: found '2'"),
        ("params.yaml", "static_share: 0.5", "static_share: 1", "join.hybrid.static_share: found"),
        ("params.yaml", "name: sample", "name: s\n    max_minutes: 0", "0.max_minutes: found 0"),
        ("params.yaml", "steps: 80", "steps: .inf", "train.ours.steps: found inf"),
        ("configs/gate.yaml", "min_gain: 0.0", "min_gain: .nan", "min_gain: found nan"),
        ("configs/search/ours.yaml", "low: ", "low: 9", "make `low` at most `high`"),
        ("params.yaml", "seed: 0", "", "seed is missing; add it"),
        ("params.yaml", "seed: 0", "seed: 0\nseed: 1", "duplicate key"),
        ("params.yaml", "seed: 0", "seed: [", "line "),
        ("params.yaml", "dropout: 0.2", "dropout: 2", "models.ours.dropout: found 2"),
        ("params.yaml", "study: cse2", "study: cse9", "train.cse1.study 'cse9'; did you mean"),
        ("params.yaml", "windows: [-1]", "windows: [1]", "annotate.windows: .*include -1"),
        ("params.yaml", "sample-similarity", "sts", "unknown benchmark 'sts'"),
        ("params.yaml", "link: 1", "lnik: 1", "models.transformer.kinds.lnik"),
        ("params.yaml", "study: static", "study: ours", "train.static.study has other"),
        ("configs/search/ours.yaml", "freeze_words", "frozen", "unknown key 'frozen'"),
        ("configs/search/ours.yaml", "[false, true]", "[3]", "freeze_words: found 3"),
        ("configs/gate.yaml", "min_gain:", "gain:", "did you mean 'min_gain'"),
        ("configs/retrain.yaml", "0 3 * * *", "0 25 * * *", "not a cron expression"),
        ("configs/retrain.yaml", "0 3 * * *", "daily", "five cron fields"),
        ("configs/retrain.yaml", "timezone: UTC", "timezone: Mars", "'Mars' is unknown"),
        ("configs/retrain.yaml", "[static,", "[statik,", "did you mean 'static'"),
        ("configs/expectations/coverage.yaml", "kwargs", "args", "unknown key 'args'"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_remedy(workspace, file, old, new, message):
    path = workspace.root / file
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(OutlinevecError, match=message) as caught:
        check_workspace(workspace)
    assert str(caught.value).startswith(str(path))
    assert "\n" not in str(caught.value)


def test_params_saved_on_windows_are_the_same(workspace):
    expected = check_workspace(workspace)
    text = workspace.params.read_text().replace("0.003", "3e-3").replace("\n", "\r\n")
    workspace.params.write_bytes(text.encode("utf-8-sig"))
    assert check_workspace(workspace) == expected


def test_given_sources_replace_the_profiles(tmp_path):
    folders = [tmp_path / side / 'my "reports": #1' for side in "abc"]
    for folder in folders:
        folder.mkdir(parents=True)
    workspace = create_workspace(tmp_path / "w", "security", [str(path) for path in folders])
    assert [source.location(workspace) for source in check_workspace(workspace).sources] == folders


def test_init_overwrites_nothing_and_checks_its_sources(workspace, tmp_path):
    with pytest.raises(OutlinevecError, match="already exists"):
        create_workspace(workspace.root, "own", [])
    with pytest.raises(OutlinevecError, match="does not exist"):
        create_workspace(tmp_path / "new", "own", [str(tmp_path / "gone")])
    assert not (tmp_path / "new").exists()
