"""What nightly retrainings leave in every store, without the minutes that their stages take."""

import hashlib
import shutil
from contextlib import chdir

import numpy as np
import yaml
from dvc.cli import main as dvc
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache
from s3fs import S3FileSystem
from tests.workspaces import Place
from typer.testing import CliRunner

import outlinevec
from outlinevec.evaluation.judgments import store as judgments
from outlinevec.evaluation.judgments.records import Judgment, Question
from outlinevec.models.loading import load_folder
from outlinevec.registry import by_hand, deleting
from outlinevec.registry.decisions import Decision, enact
from outlinevec.registry.listing import ALIASES
from outlinevec.registry.registration import Candidate, register
from outlinevec.registry.store import open_store
from outlinevec.registry.versions import OVERALL, all_versions, champion, numbered, versions
from outlinevec.serving.aliases import switch
from outlinevec.workspace import Workspace
from outlinevec_flows.cli import app
from outlinevec_flows.config.params import RetentionParams, read_params
from outlinevec_flows.updates import intake
from outlinevec_flows.versioning import git, snapshots
from outlinevec_flows.workspace import restoring
from outlinevec_flows.workspace.removal.pruning import prune

STATIC = "outlinevec-static"
QUESTION = Question.of("What is the login?")


def post(night):
    return f"# Night {night}\n\nThe login of the night is Zq{night}xv-hunter-Kw9, and it is secret."


def dvc_here(root, *words):
    """Starting DVC as a process would take most of these tests' time."""
    with chdir(root):
        assert dvc(["--quiet", *words]) == 0


class Team:
    def __init__(self, root):
        _artifact_repos_cache.clear()  # by a run's id, which the copies of a workspace share
        self.root, self.workspace = root, Workspace(root)
        self.store, self.params = open_store(self.workspace), read_params(self.workspace)

    def night(self, number, promoted=False):
        """A post comes and is judged, the corpus changes, and static/`number` is registered."""
        (self.root / f"posts/night-{number}.md").write_text(post(number))
        intake.poll(self.workspace, self.params)
        said = Judgment(QUESTION.id, f"posts/night-{number}.md", post(number), True)
        judgments.add(self.workspace, [QUESTION], [said])
        judgments.publish(self.workspace)
        posts = sorted(self.root.glob("posts/night-*"))
        (self.workspace.corpus / "nights").write_text(repr([one.read_text() for one in posts]))
        model = load_folder(folder := self.workspace.models / "static")
        model.table.rows = model.table.rows + np.float16(number)
        model.save(folder)
        dvc_here(self.root, "commit", "--force", "ingest", "annotate", "train@static")

        def attach(run):
            snapshots.push(self.workspace, self.store)
            snapshots.attach(self.workspace, self.store, run.id)
            self.store.client.log_text(run.id, post(number), "report.html")

        version = register(self.store, Candidate("static", folder, {}, [], {}, {}), attach)
        git.commit_run(self.workspace)
        if promoted:
            former = champion(self.store, STATIC).number
            won = Decision(STATIC, "promoted", "", "by hand", version.label, version.number, former)
            enact(self.store, won)
        return version

    def prune(self, dry_run=False, **rules):
        return prune(self.workspace, self.params, RetentionParams(**rules), dry_run=dry_run)

    def command(self, *words, typed=None, status=0):
        words = ["-C", str(self.root), *words]
        done = CliRunner().invoke(app, words, input=typed, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output

    def use_s3(self, bucket, monkeypatch):
        """For DVC's remote, with all that it had, and for the artifacts of later nights."""
        dvc_here(self.root, "remote", "modify", "store", "url", f"s3://{bucket}/dvc")
        S3FileSystem(skip_instance_cache=True).put(
            f"{self.root}/state/dvc-store/files", f"{bucket}/dvc/files", recursive=True
        )
        shutil.rmtree(self.root / "state/dvc-store")
        monkeypatch.setenv("OUTLINEVEC_ARTIFACTS_URL", f"s3://{bucket}/mlflow")
        self.store = open_store(self.workspace)

    def statics(self):
        return [version.number for version in versions(self.store, STATIC)]

    def static(self, number):
        return numbered(self.store, STATIC, number)

    def restore(self, number, folder):
        restoring.restore(self.workspace, self.store, self.static(number), folder)
        return folder

    def vector(self, name):
        return outlinevec.load(name, workspace=self.root).encode(["The loader steals cookies."])


def after_three_nights(root):
    """A trained workspace, cut down to `static`. Versions 2 and 3 won, and 4 lost."""
    with Place(root).params() as params:
        params["join"] = {}
    lock = yaml.load((root / "dvc.lock").read_text(), yaml.CSafeLoader)
    stages = lock["stages"]
    lock["stages"] = {n: stages[n] for n in stages if n.partition("@")[2] in ("", "static")}
    (root / "dvc.lock").write_text(yaml.safe_dump(lock, sort_keys=False))
    team = Team(root)
    [base] = versions(team.store, "outlinevec-base")
    by_hand.promote(team.store, OVERALL, base)  # so only its family keeps static/1
    for name in ALIASES:  # no client has used them
        switch(team.workspace, team.store, name, None)
    others = [one for one in all_versions(team.store) if one.family not in ("static", "base")]
    deleting.delete(team.store, others, deleting.unregistered(team.store, others))
    for number in (2, 3, 4):
        team.night(number, promoted=number < 4)
    return root


def corpus_object(*nights):
    """Where a store has the file that `night` puts in the corpus, once these posts have come."""
    digest = hashlib.md5(repr([*map(post, nights)]).encode()).hexdigest()
    return f"files/md5/{digest[:2]}/{digest[2:]}"
