"""Lists the public surface of whichever outlinevec is installed. As a program, it prints that."""

import inspect
import json

import typer

import outlinevec
from outlinevec.models.embedder import Embedder
from outlinevec_flows.cli import app

# Commands with JSON output, as they are run in the release's workspace.
REPORTS = {
    "status": ("status",),
    "models list": ("models", "list"),
    "models decisions": ("models", "decisions"),
    "search": ("search", "steals browser cookies"),
    "ingest": ("ingest",),
    "doctor": ("doctor",),
    "annotate": ("annotate", "posts/brinelatch.md"),
    "coref": ("coref", "posts/brinelatch.md", "--method", "nearest"),
}


def commands(command, words=()):
    """Each command that --help lists, with each of its options and arguments."""
    name = " ".join(("outlinevec", *words))
    yield name
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    yield from (f"{name} argument {n}" for n in range(len(arguments)))
    yield from (f"{name} {o}" for p in command.params if p not in arguments for o in p.opts)
    for word, below in getattr(command, "commands", {}).items():
        if not below.hidden:
            yield from commands(below, (*words, word))


def python_names():
    from outlinevec_flows.pipeline import train_pipeline
    from outlinevec_flows.retraining import retrain

    found = {name: getattr(outlinevec, name) for name in outlinevec.__all__}
    found |= {f"model.{name}": getattr(Embedder, name) for name in ("encode", "encode_document")}
    found |= {flow.name: flow.fn for flow in (train_pipeline, retrain)}
    for name, value in found.items():
        yield name
        parameters = inspect.signature(value).parameters if inspect.isfunction(value) else {}
        for place, one in enumerate(parameters.values()):
            where = "keyword" if one.kind == one.KEYWORD_ONLY else place
            yield f"{name}({where}: {one.replace(annotation=one.empty)})"


def fields(printed):
    """The paths of the keys in a command's JSON or JSON Lines."""

    def paths(value, above):
        if isinstance(value, list):
            for item in value:
                yield from paths(item, f"{above}[]")
        elif isinstance(value, dict):
            for key, item in value.items():
                yield f"{above}/{key}"
                yield from paths(item, f"{above}/{key}")

    return {path for line in printed.splitlines() for path in paths(json.loads(line), "")}


def surface():
    return sorted([*commands(typer.main.get_command(app)), *python_names()])


if __name__ == "__main__":
    print(json.dumps(surface()))
