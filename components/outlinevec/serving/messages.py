"""What a request may hold, and how a refusal is worded."""

import json
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, Strict, field_validator, model_validator
from starlette.responses import Response

from outlinevec.limits import MEGABYTE
from outlinevec.models.embedder import MAX_CHARACTERS

MAX_BODY_BYTES = 8 * MEGABYTE
MAX_SEARCH_BYTES = MEGABYTE // 4
MAX_REPORT_BYTES = 25 * MEGABYTE
MAX_TEXTS = 2048
MAX_SOURCES = 1000
MAX_ARRIVING_BYTES = 64 * MEGABYTE
MAX_WAITING_WORK = 64 * MEGABYTE
BODY_SECONDS = 60
_MAX_FIELDS = 32
_HEADERS = {
    401: [("WWW-Authenticate", one) for one in ("Bearer", 'Basic realm="outlinevec"')],
    429: [("Retry-After", "1")],
}

Count = Annotated[int, Strict(), Field(ge=1, le=10_000)]


class Refusal(Exception):
    def __init__(self, status: int, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.param = status, param

    def answer(self) -> Response:
        """In OpenAI's format, which its clients turn into their own errors."""
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        error = {"message": str(self), "type": kind, "param": self.param, "code": None}
        answer = as_json({"error": error}, self.status)
        for name, value in _HEADERS.get(self.status, ()):
            answer.headers.append(name, value)
        return answer


def hung_up() -> Refusal:
    """Nobody reads it, but the metrics count it, under the status that nginx has for this."""
    return Refusal(499, "the client has hung up")


def as_json(value: object, status: int = 200) -> Response:
    """In ASCII, so that a lone surrogate of the request can be said back."""
    return Response(json.dumps(value, separators=(",", ":")), status, None, "application/json")


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _of_few_fields(cls, given: Any) -> Any:
        """Each unknown one would cost an error of its own."""
        if isinstance(given, dict) and len(given) > _MAX_FIELDS:
            raise Refusal(400, f"an object has {len(given)} fields, most of them unknown")
        return given


class _Texts(_Request):
    input: str | list[str]
    """One text, or a list of up to 2,048 texts with up to 100,000 characters each."""
    model: str = "champion"
    """`champion`, a family's key, or a version, by its exact name or such as `static/2`."""

    @field_validator("input", mode="plain", json_schema_input_type=str | list[str])
    @classmethod
    def _within_limits(cls, given: Any) -> list[str]:
        texts = given if isinstance(given, list) else [given]
        for place, text in enumerate(texts):
            name = f"input[{place}]" if texts is given else "input"
            if not isinstance(text, str):
                raise Refusal(400, f"{name} is not a string{_token_advice(text)}", name)
            if len(text) > MAX_CHARACTERS:
                size = f"{len(text)} characters, and the limit is {MAX_CHARACTERS}"
                raise Refusal(413, f"{name} has {size}", name)
        if len(texts) > MAX_TEXTS:
            raise Refusal(413, f"input has {len(texts)} texts; send {MAX_TEXTS} at most", "input")
        return texts


def _token_advice(item: object) -> str:
    if not isinstance(item, int | list):
        return ""
    return (
        "; another model's token ids mean nothing here, so with LangChain, set "
        "check_embedding_ctx_length=False"
    )


class EmbeddingsRequest(_Texts):
    input_type: Literal["document", "passage", "query"] = "document"
    """`query` embeds the texts as search queries. `passage` means the same as `document`."""
    encoding_format: Literal["float", "base64"] | None = None
    """`base64` encodes each vector's little-endian float32 bytes. The default is `float`."""
    dimensions: Count | None = None
    """If given, it must be the model's own dimension. Vectors are never shortened."""
    user: str | None = None
    """It is ignored, and is accepted because OpenAI's clients may send it."""


class CatalogEntry(_Request):
    id: Annotated[str, Field(max_length=1000)]
    """The id that the entry's tags carry."""
    name: Annotated[str, Field(max_length=MAX_CHARACTERS)]
    """The entry's name."""
    description: Annotated[str, Field(max_length=MAX_CHARACTERS)] = ""
    """What the entry means. Sentences are compared with the name and this text."""


class TagsRequest(_Texts):
    model: str = ""
    """The model whose vectors the tagger reads. The default is `base`, if the server has it."""
    catalog: str | Annotated[list[CatalogEntry], Field(min_length=1, max_length=MAX_TEXTS)]
    """The name of a file that was given to `serve --catalog`, or a list of up to 2,048 entries."""


class Filters(_Request):
    sources: Annotated[list[str], Field(max_length=MAX_SOURCES)] = []
    """The names of up to 1,000 sources to keep. An empty list means all of them."""
    since: date | None = None
    """Keep only documents of this day or later. Undated ones are left out."""
    until: date | None = None
    """Keep only documents of this day or earlier. Undated ones are left out."""
    markings: Annotated[list[str], Field(max_length=MAX_SOURCES)] = []
    """The TLP markings to keep, with `none` for no marking. An empty list means all of them."""


class SearchRequest(Filters):
    query: str
    """Plain text of up to 10,000 characters, or an identifier such as a CVE id or a hash."""
    model: str | None = None
    """The model that the index must have. Naming another version gives status 409."""
    limit: Count = 10
    """The most hits to return, from 1 to 10,000."""
    unit: Literal["sentence", "passage", "document"] = "passage"
    """What a hit is. A document is shown by its best passage."""
    per_document: Count | None = None
    """The most hits from one document."""
    rerank: bool = False
    """Whether a cross-encoder reorders the best hits. It needs `serve --rerank`."""


class DocumentsRequest(Filters):
    tag: str | None = None
    """Keep only documents that describe the catalog's entry with this id, surest first."""
    limit: Count = 100
    """The most documents to return, from 1 to 10,000."""


class SimilarRequest(Filters):
    text: str | None = None
    """A whole document, as plain text, Markdown or HTML."""
    document: str | None = None
    """In the place of `text`, the identity of one of the corpus's documents."""
    limit: Count = 10
    """The most documents to return, from 1 to 100."""
