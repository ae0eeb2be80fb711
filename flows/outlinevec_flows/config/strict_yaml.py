"""Reads a YAML file into a strict pydantic model. A fault names the file, key and remedy."""

import difflib
from collections.abc import Collection
from dataclasses import fields
from functools import partial
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    GetCoreSchemaHandler,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, core_schema
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from outlinevec.errors import OutlinevecError

T = TypeVar("T")


STRICT = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class _FromMapping:
    """In strict mode pydantic would take only an instance of a dataclass."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        schema: Any = {**handler.resolve_ref_schema(handler(source)), "strict": False}
        schema.pop("ref", None)
        known = partial(_with_known_keys, [field.name for field in fields(source)])
        return core_schema.no_info_before_validator_function(known, schema)


Section = Annotated[T, _FromMapping()]
"""One of the library's settings types, which are dataclasses, as a part of a config file."""


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, **STRICT)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        return _with_known_keys(cls.model_fields, given)


def _with_known_keys(known: Collection[str], given: Any) -> Any:
    for key in given if isinstance(given, dict) else ():
        require_known("key", str(key), known)
    return given


def validated(given: Any, schema: type[T]) -> T:
    """The schema is wrapped in a tuple, since pydantic takes no config for a bare dataclass."""
    wrapped: Any = GenericAlias(tuple, schema)
    checked: T = TypeAdapter(wrapped, config=STRICT).validate_python((given,))[0]
    return checked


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
        return validated(given, schema)
    except ValidationError as error:
        raise OutlinevecError(f"{path}: {describe(error.errors()[0])}") from error


def describe(fault: ErrorDetails) -> str:
    """A fault that `validated` found."""
    key = ".".join(str(part) for part in fault["loc"][1:])
    if fault["type"] == "missing":
        return f"{key} is missing; add it"
    if fault["type"] == "value_error":
        cause = fault["msg"].removeprefix("Value error, ")
    else:
        wanted = fault["msg"].replace("Input should be", "it should be")
        wanted = wanted.partition(" or an instance of ")[0]
        cause = f"found {fault['input']!r:.60}, but {wanted[0].lower()}{wanted[1:]}"
    return f"{key}: {cause}" if key else cause
