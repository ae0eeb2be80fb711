"""Commands that make a workspace, fill it and describe it."""

import json
import logging
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.cli.hints import command
from outlinevec_flows.runtime.console import one_line

log = logging.getLogger(__name__)
data = typer.Typer(help="Get public corpora and benchmarks.", no_args_is_help=True)

_LISTED = 20


def init(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to make it in.")],
    profile: Annotated[
        str | None,
        typer.Option(
            help="The starting settings: `sample`, `own`, `security`, `paper-structure` or "
            "`paper-cse`. The default is `own` with `--source`, and else `sample`."
        ),
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH_OR_URL",
            help="Where documents come from: a file, a folder, an S3 prefix, or the URL of a feed, "
            "a sitemap, an OPML list or a page. Repeat for more.",
        ),
    ] = None,
    with_papers: Annotated[
        bool,
        typer.Option("--with-papers", help="Also train the papers' five recurrent families."),
    ] = False,
) -> None:
    """Make a workspace.

    A workspace is the folder that holds the settings, data, models and reports of one corpus. Other
    commands name it with `-C DIR`.
    """
    from outlinevec_flows.config.params import read_params
    from outlinevec_flows.workspace.creation import create_workspace

    folder = context.obj / folder
    profile = profile or ("own" if source else "sample")
    workspace = create_workspace(folder, profile, source or [], with_papers=with_papers)
    params = read_params(workspace)
    typer.echo(f"Made a workspace with the {params.profile} profile in {workspace.root}")
    if not params.sources:
        typer.echo(f"Add your documents under `sources` in {workspace.params}")
    to_fetch = set(params.datasets) - {"sample"}
    typer.echo(
        f"Next: {command(folder, *(['data', 'fetch'] if to_fetch else [_verb(params.profile)]))}"
    )


def upgrade(
    context: typer.Context,
    with_papers: Annotated[
        bool,
        typer.Option("--with-papers", help="Also add the papers' five recurrent families."),
    ] = False,
) -> None:
    """Update a workspace after a new release.

    It brings dvc.yaml, configs/ and .gitignore up to date, keeps your edits to them, and migrates
    what the workspace stores. Other commands do the same when they need to.
    """
    from outlinevec_flows.runtime.run_lock import only_run
    from outlinevec_flows.workspace import creation, upgrades

    with only_run(workspace := Workspace.at(context.obj)):
        changes = upgrades.upgrade(workspace)
        if with_papers:
            added = ", ".join(creation.add_papers(workspace)) or "nothing"
            typer.echo(f"Added {added} to `train`. Next: {command(context.obj, 'run')}")
            return
    typer.echo(f"Upgraded {workspace.root}" if changes else "The workspace is up to date")


def upgraded(folder: Path) -> Workspace:
    """For the commands that read the generated files."""
    from outlinevec_flows.workspace import upgrades

    upgrades.upgrade(workspace := Workspace.at(folder))
    return workspace


@data.command()
def fetch(
    context: typer.Context,
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...",
            help="Data sets of configs/datasets.yaml. The default is `datasets` in params.yaml.",
        ),
    ] = None,
    origin: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="DIR",
            help="Copy from this folder, which has corpora/ and benchmarks/, and download nothing.",
        ),
    ] = None,
) -> None:
    """Get the profile's corpora and benchmarks.

    It prints each data set's licence before it gets the set, and keeps the sets that are already
    here.
    """
    from outlinevec_flows.config.datasets import read_datasets
    from outlinevec_flows.config.params import read_params
    from outlinevec_flows.local_files.adding import add_local_files
    from outlinevec_flows.workspace.datasets import copy_dataset, download_dataset

    workspace = upgraded(context.obj)
    params, known = read_params(workspace), read_datasets(workspace)
    if unknown := set(names or ()) - set(known):
        raise OutlinevecError(f"no data set {min(unknown)!r}; use one of {', '.join(known)}")
    if unknown := set(params.datasets) - {"sample", *known}:
        raise OutlinevecError(
            f"{workspace.params}: datasets: {min(unknown)!r} is not in configs/datasets.yaml; "
            "add it there or correct the name"
        )
    if origin is not None and not origin.is_dir():
        raise OutlinevecError(f"{origin} is not a folder; name one with corpora/ and benchmarks/")
    add_local_files(workspace, params)
    failed, places = [], [source.location(workspace) for source in params.sources]
    for name in names or params.datasets:
        if name not in known or (folder := workspace.data / known[name].folder).exists():
            log.info("%s: already here", name)
            continue
        dataset = known[name]
        read = (folder.is_relative_to(place) or place.is_relative_to(folder) for place in places)
        if not names and dataset.folder.startswith("corpora/") and not any(read):
            log.info("%s: no source reads it", name)
            continue
        terms = ", for non-commercial use only" if dataset.non_commercial else ""
        log.info("%s: by %s; %s%s", name, dataset.credit, dataset.licence, terms)
        try:
            if origin is None:
                download_dataset(dataset, folder)
            else:
                copy_dataset(dataset, origin, folder)
        except OutlinevecError as error:
            log.warning("%s: %s", name, error)
            failed.append(name)
    if failed:
        raise OutlinevecError(
            f"could not get {', '.join(failed)}; try again, use --from DIR, or run without them "
            "(an absent benchmark is skipped)"
        )
    for name in names or ():
        typer.echo(f"{name} is in {workspace.data / known[name].folder}")
    if not names:
        typer.echo(f"Next: {command(context.obj, _verb(params.profile))}")


def _verb(profile: str) -> str:
    return "reproduce" if profile.startswith("paper-") else "run"


def ingest(
    context: typer.Context,
    release: Annotated[
        list[str] | None,
        typer.Option(
            metavar="IDENTITY|all",
            help="Take a document out of quarantine, and poll nothing. Repeat for more.",
        ),
    ] = None,
    confirm_removal: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOURCE",
            help="Let the documents that are missing from this source leave the corpus. Repeat "
            "for more.",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Take in new and changed documents, without training.

    It polls every source, and names those that it cannot read. It exits with status 1 if it can
    read none. If many documents have disappeared from a source, they stay in the corpus until you
    confirm their removal.
    """
    from outlinevec_flows.config.params import read_params
    from outlinevec_flows.updates import intake
    from outlinevec_flows.versioning.raw import commit_raw

    workspace = upgraded(context.obj)
    params = read_params(workspace)
    names = [source.name for source in params.sources]
    if unknown := set(confirm_removal or ()) - set(names):
        raise OutlinevecError(f"there is no source {min(unknown)!r}; use one of {', '.join(names)}")
    if release and confirm_removal:
        raise typer.BadParameter("give --release or --confirm-removal, not both")
    if release:
        with intake.between_runs(workspace):
            count = intake.release(workspace, params, release)
        typer.echo(json.dumps({"released": count}) if as_json else f"{count} documents released")
        return
    with intake.between_runs(workspace):
        polled = intake.poll(workspace, params, confirm_removal or ())
        commit_raw(workspace)
    if as_json:
        typer.echo(json.dumps(asdict(polled)))
    polled.require_some()
    if not as_json:
        typer.echo(f"{polled.documents} documents in the catalog")


def status(
    context: typer.Context,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show the documents, the champion and any faults.

    It counts the documents, and lists those in quarantine, the failing sources and the running
    services. It exits with status 1 if a retraining is overdue, if a feed has been failing for a
    long time, or if several documents are missing from their source.
    """
    from outlinevec_flows.workspace.status import read_status

    now = read_status(Workspace.at(context.obj))
    if as_json:
        typer.echo(json.dumps(asdict(now)))
        raise typer.Exit(1 if now.alarms else 0)
    reasons = Counter(item.reason for item in now.quarantine)
    counted = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
    typer.echo(f"documents    {now.documents}")
    typer.echo(f"quarantined  {now.quarantined}" + (f" ({counted})" if counted else ""))
    _list([f"{item.path}: {item.reason}: {item.detail}" for item in now.quarantine])
    if now.skipped:
        typer.echo(f"skipped      {len(now.skipped)} (no documents; --json lists them)")
    if now.missing:
        typer.echo(f"missing      {len(now.missing)} (kept in the corpus)")
        _list(now.missing)
    for source in now.failing:
        typer.echo(f"failing      {source.name} (last read: {source.last_read or 'never'})")
        for fault in source.faults:
            typer.echo(one_line(f"  {fault}"))
    best = now.champion
    typer.echo(f"champion     {f'{best.family} ({best.uri})' if best else 'none yet'}")
    _list(now.notices, "notice       ")
    for name, url in now.services.items():
        typer.echo(f"{name:<12} {url}")
    if now.last_retraining:
        typer.echo(f"retraining   last ended well at {now.last_retraining}")
    if now.alarms:
        raise OutlinevecError(" | ".join(now.alarms))


def _list(lines: list[str], lead: str = "  ") -> None:
    for line in lines[:_LISTED]:
        typer.echo(one_line(lead + line))
    if len(lines) > _LISTED:
        typer.echo("  and more, which --json lists")
