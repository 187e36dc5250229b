"""The application: routes, the page's files, and the guard before them."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from foveate.errors import FoveateError
from foveate.web.bounds import Bounds
from foveate.web.guards import Guard
from foveate.web.refusals import explained
from foveate.web.routes import Stores, router
from foveate.web.settings import OwnModel
from foveate.web.stores.queues import Queue
from foveate.web.stores.saves import Saves
from foveate.web.stores.uploads import Uploads

STATIC = Path(__file__).with_name("static")
VIEW_LANES = 3  # the two layers on show, and one that is being abandoned
QUEUED_HEADERS = 64

# Windows takes types from its registry, where this one is often wrong, and modules then fail.
mimetypes.add_type("text/javascript", ".js")


def make_app(
    folder: Path,
    bounds: Bounds,
    *,
    model: OwnModel | None = None,
    token: str | None = None,
    shared: bool = False,
) -> FastAPI:
    """`folder` takes the uploads and results. The caller removes it after shutdown."""
    views, headers = Queue(VIEW_LANES, bounds.queued_views), Queue(2, QUEUED_HEADERS)
    stores = Stores(bounds, model, Uploads(folder, bounds), Saves(folder, bounds), views, headers)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        try:
            yield
        finally:
            for queue in (stores.saves.queue, views, headers):
                queue.close()

    app = FastAPI(
        title="Foveate",
        version=version("foveate"),
        summary="The pipeline of the `foveate` command. With a token, send it as a bearer.",
        docs_url=None,  # these two pages load their scripts from the internet
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.stores = stores
    app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_api_route("/", lambda: FileResponse(STATIC / "index.html"), include_in_schema=False)
    for kind in (FoveateError, RequestValidationError, MemoryError):
        app.add_exception_handler(kind, explained)
    app.add_exception_handler(ClientDisconnect, _unheard)
    app.add_middleware(Guard, largest_upload=bounds.upload_bytes, token=token, shared=shared)
    return app


async def _unheard(_: Request, __: Exception) -> Response:
    return Response(status_code=499)
