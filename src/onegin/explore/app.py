"""The web application: the page, the API, and one form for every refusal."""

from collections.abc import Iterable
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from onegin import __version__
from onegin.explore.api import routes
from onegin.explore.guard import Guard, failure
from onegin.explore.shelf import Shelf

# Not from `mimetypes`: on Windows that reads the registry, which often calls a script plain text.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def application(shelf: Shelf, names: Iterable[str] = ()) -> FastAPI:
    """`names` are the host names to answer to, besides localhost and IP addresses."""
    # FastAPI's own pages of documentation load their scripts from the network.
    # To a client that follows no redirects, such as curl, one looks like an empty answer.
    app = FastAPI(
        title="Onegin", version=__version__, docs_url=None, redoc_url=None, redirect_slashes=False
    )
    app.include_router(routes(shelf))
    app.add_middleware(Guard, names=names)
    for file in Path(__file__).with_name("page").iterdir():
        if file.suffix in _MEDIA_TYPES:
            _add_file(app, file)

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        message = error.detail
        if not message.endswith("."):  # the framework's own, such as "Not Found"
            message = f"{request.method} {request.url.path}: {message.lower()}. See /openapi.json."
        return failure(error.status_code, message, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return failure(422, _first_fault(error))

    return app


def _add_file(app: FastAPI, file: Path) -> None:
    content = file.read_bytes()

    async def send(request: Request) -> Response:
        return Response(content, media_type=_MEDIA_TYPES[file.suffix])

    app.add_route("/" + file.name.removesuffix("index.html"), send, include_in_schema=False)


def _first_fault(error: RequestValidationError) -> str:
    # A text is a string or a list, so it fails twice; the form that was not meant says least.
    fault = min(
        error.errors(), key=lambda each: (each["type"].endswith("_type"), -len(each["loc"]))
    )
    if fault["type"] == "json_invalid":
        return f"the body is not valid JSON at character {fault['loc'][1] + 1}."
    field, *rest = fault["loc"][1:] or ["the body"]
    place = field + "".join(f"[{step}]" for step in rest if isinstance(step, int))
    if fault["type"] == "extra_forbidden":
        return f"there is no field {place!r}. See /openapi.json."
    message = fault["msg"].removeprefix("Value error, ").replace(" after validation", "")
    return f"{place}: {message[0].lower()}{message[1:]}."
