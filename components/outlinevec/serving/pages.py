"""What the server's pages share: the base template, its two files, and how a form is read.

A page is a template in assets/ that extends base.html. It changes nothing on GET. It writes by
posting a form, which the guard lets through only with the key and from the server's own pages.
"""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Literal, TypeVar
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ValidationError
from starlette.responses import RedirectResponse

from outlinevec.serving.messages import Refusal

if TYPE_CHECKING:
    from jinja2 import Environment

_Form = TypeVar("_Form", bound=BaseModel)
_MAX_FIELDS = 100
_API = ("/v1/", "/health", "/metrics")
_TYPES = {"css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",  # `forget` cannot reach a browser's cache
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def router() -> APIRouter:
    shared = APIRouter()

    @shared.get("/site.{kind}")
    def asset(kind: Literal["css", "js"]) -> Response:
        content = (files(__package__) / "assets" / f"site.{kind}").read_bytes()
        return Response(content, media_type=_TYPES[kind])

    return shared


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined  # not on a small host

    loader = PackageLoader(__package__, "assets")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)


def page(template: str, status: int = 200, **values: object) -> Response:
    text = _templates().get_template(template).render(values)
    return Response(text.encode(errors="replace"), status, _HEADERS, "text/html")


def download(content: bytes, name: str) -> Response:
    """`name` must be plain ASCII, without quotation marks."""
    headers = {**_HEADERS, "Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, 200, headers, "application/octet-stream")


def redirect(path: str, **query: object) -> Response:
    """After a form, so that reloading the page does not post it again."""
    return RedirectResponse(f"{path}?{urlencode(query)}" if query else path, 303)


async def read_form(request: Request, kind: type[_Form]) -> _Form:
    try:
        fields = parse_qsl((await request.body()).decode(), True, max_num_fields=_MAX_FIELDS)
        return kind.model_validate(dict(fields))
    except ValidationError as error:
        fault = error.errors()[0]
        raise Refusal(400, f"{fault['loc'][0]!s:.100}: {fault['msg']}") from error
    except ValueError as error:
        raise Refusal(400, "the body is not a form") from error


def is_page(request: Request) -> bool:
    return "route" in request.scope and not request.scope["path"].startswith(_API)


def refused(refusal: Refusal) -> Response:
    return page("refused.html", refusal.status, message=str(refusal))
