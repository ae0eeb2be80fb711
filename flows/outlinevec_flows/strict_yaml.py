"""Reads a YAML file into a strict pydantic model. A fault names the file, key and remedy."""

import difflib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from outlinevec.errors import OutlinevecError

T = TypeVar("T")


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            require_known("key", str(key), cls.model_fields)
        return given


def require_known(what: str, name: str, known: Any) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, list(known), n=1)
        remedy = f"did you mean {close[0]!r}?" if close else f"use one of {', '.join(known)}"
        raise ValueError(f"unknown {what} {name!r}; {remedy}")


def read_yaml(path: Path, schema: type[T]) -> T:
    try:
        # YAML 1.2, as DVC reads it: 5e-4 is a number, and a repeated key is an error.
        given = YAML(typ="safe", pure=True).load(path.read_bytes())
    except FileNotFoundError as error:
        raise OutlinevecError(
            f"{path} is missing; write it, or copy it from a new `outlinevec init` workspace"
        ) from error
    except YAMLError as error:
        cause = " ".join(str(error).split())
        if isinstance(error, MarkedYAMLError) and error.problem_mark:
            cause = f"line {error.problem_mark.line + 1}: {error.problem}"
        raise OutlinevecError(f"{path}: {cause}; correct the YAML") from error
    try:
        return TypeAdapter(schema).validate_python(given)
    except ValidationError as error:
        raise OutlinevecError(f"{path}: {describe(error.errors()[0])}") from error


def describe(fault: ErrorDetails) -> str:
    key = ".".join(str(part) for part in fault["loc"])
    if fault["type"] == "missing":
        return f"{key} is missing; add it"
    if fault["type"] == "value_error":
        cause = fault["msg"].removeprefix("Value error, ")
    else:
        wanted = fault["msg"].replace("Input should be", "it should be")
        cause = f"found {fault['input']!r:.60}, but {wanted[0].lower()}{wanted[1:]}"
    return f"{key}: {cause}" if key else cause
