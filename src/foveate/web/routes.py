"""The HTTP interface. Every route is a coroutine, so the stores are used by one thread."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from foveate.errors import ModelError, naming
from foveate.image.geometry import Rectangle
from foveate.io.reading import open_picture
from foveate.options import Options
from foveate.options.output import Output
from foveate.pipeline.plan import Progress
from foveate.pipeline.resolve import resolve
from foveate.segmentation.dinov2.backbone import local_weights
from foveate.web import messages
from foveate.web.bounds import Bounds
from foveate.web.names import attachment, shown_name
from foveate.web.refusals import Refusal
from foveate.web.settings import SUBJECTS, OwnModel, StoredSettings, options_of
from foveate.web.stores.previews import Preview, Rendered, RenderSettings, View
from foveate.web.stores.queues import Queue
from foveate.web.stores.saves import Save, SaveJob, Saves
from foveate.web.stores.uploads import Upload, Uploads

THUMBNAIL_SIDE = 192


@dataclass(frozen=True)
class Stores:
    bounds: Bounds
    model: OwnModel | None
    uploads: Uploads
    saves: Saves
    views: Queue
    headers: Queue  # so that reading a file's header does not wait behind pixels

    def job(self, id: str, corrections: messages.Corrections, settings: StoredSettings) -> SaveJob:
        onto = None if settings.onto is None else self.uploads[settings.onto]
        upload = self.uploads[id]
        box = Rectangle(*corrections.box) if corrections.box else None
        resolved = options_of(
            settings, self.bounds.limits, self.model, onto.path if onto else None, box
        )
        return SaveJob(upload, corrections.rendering(*resolved), onto)


async def _stores(request: Request) -> Stores:
    return request.app.state.stores


Held = Annotated[Stores, Depends(_stores)]

_BYTES = {"schema": {"type": "string", "format": "binary"}}
_TAKES_A_FILE = {"requestBody": {"required": True, "content": {"application/octet-stream": _BYTES}}}


def _gives(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: _BYTES}}}}


router = APIRouter(
    prefix="/api",
    responses={
        "4XX": {"model": Refusal, "description": "Refused"},
        503: {"model": Refusal, "description": "Busy: try again after `Retry-After` seconds"},
    },
)


@router.post("/upscale", openapi_extra=_TAKES_A_FILE, **_gives("application/octet-stream"))
async def upscale(
    request: Request, held: Held, settings: Annotated[messages.NamedSettings, Query()]
) -> Response:
    """One call: the body is a picture file, and the answer is its result."""
    name = shown_name(settings.name)
    rendering = RenderSettings(*options_of(settings, held.bounds.limits, held.model))
    held.saves.queue.check_room()
    async with held.uploads.received(request, name) as path:
        save = held.saves.start([SaveJob(Upload(name, path), rendering)])
    try:
        await save.task.result_for(request)
        return _file_of(save, BackgroundTask(_forget, held.saves, save))
    except BaseException:
        held.saves.forget(save)
        raise


@router.get("/choices")
async def choices(held: Held) -> messages.Choices:
    """The subjects and the model that can be asked for, and this server's bounds."""
    return messages.Choices(
        subjects=list(SUBJECTS),
        finder_is_here=_finder_is_here(),
        model=held.model.path.name if held.model else None,
        bounds=held.bounds,
    )


@router.post("/pictures", status_code=201, openapi_extra=_TAKES_A_FILE)
async def add_picture(
    request: Request, held: Held, name: Annotated[messages.Name, Query()] = "picture"
) -> messages.About:
    """The body is a picture file. It is kept until it is removed, or its room is needed."""
    async with held.uploads.received(request, shown_name(name)) as path:
        with naming(shown_name(name)):
            reading = held.headers.add(lambda _: open_picture(path, held.bounds.limits).sizes)
            upload = Upload(name, path, await reading.result_for(request), path.stat().st_size)
        held.uploads.keep(upload)
    return _about(upload)


@router.get("/pictures/{id}/about")
async def about_picture(id: str, held: Held) -> messages.About:
    """Its name and upright size."""
    return _about(held.uploads[id])


@router.delete("/pictures/{id}", status_code=204)
async def remove_picture(id: str, held: Held) -> None:
    """Saves that have been started go on."""
    held.uploads.forget(id)


@router.get("/pictures/{id}/thumbnail", **_gives("image/png"))
async def thumbnail(id: str, request: Request, held: Held) -> Response:
    """A small copy of the original."""
    upload = held.uploads[id]
    size = upload.sizes[0].within(THUMBNAIL_SIDE)
    plain = RenderSettings(resolve(Options()), Output())
    view = View("original", size, size.rectangle)
    return await _png(request, held, SaveJob(upload, plain), view, passing=True)


@router.post("/pictures/{id}/outline")
async def outline(
    id: str, asked: messages.ResultRequest, request: Request, held: Held
) -> messages.Outline:
    """The name, size and command line of the result, from the file's header alone."""
    job = held.job(id, asked, asked.settings)
    with held.uploads.using(job.upload, job.onto):
        reading = held.headers.add(lambda _: messages.Outline.of(job, asked.settings, held.model))
        return await reading.result_for(request)


@router.post("/pictures/{id}/view", **_gives("image/png"))
async def view(id: str, asked: messages.ViewRequest, request: Request, held: Held) -> Response:
    """A rectangle at any magnification. At the result's own size, it has the pixels that are saved.

    Closing the connection cancels the work. The header `Foveate-Findings` is a JSON object with
    what is known of `style`, `resampled`, `found`, `place` and `notes`.
    """
    return await _png(request, held, held.job(id, asked, asked.settings), asked.view)


@router.post("/saves", status_code=202)
async def start_save(asked: messages.SaveRequest, held: Held) -> messages.SaveStatus:
    """Start making results at full size. Several go into one zip."""
    jobs = [held.job(item.id, item, asked.settings) for item in asked.pictures]
    if asked.mask:
        jobs = [
            SaveJob(o.upload, replace(o.rendering.for_matte, output=Output("png"))) for o in jobs
        ]
    return messages.SaveStatus.of(held.saves.start(jobs))


@router.get("/saves/{id}")
async def save_status(id: str, held: Held) -> messages.SaveStatus:
    """How far it has come."""
    return messages.SaveStatus.of(held.saves[id])


@router.get("/saves/{id}/file", **_gives("application/octet-stream"))
async def saved_file(id: str, held: Held) -> Response:
    """The result, once it is done."""
    return _file_of(held.saves[id])


@router.put("/saves/{id}/expiry", status_code=204)
async def expire_save(id: str, asked: messages.Expiry, held: Held) -> None:
    """Cancel it if it is still unfinished after a while, as for a page that may not come back."""
    held.saves.expire(held.saves[id], asked.seconds)


@router.delete("/saves/{id}", status_code=204)
async def remove_save(id: str, held: Held) -> None:
    """Cancel it, or remove its result."""
    held.saves.forget(held.saves[id])


def _finder_is_here() -> bool:
    try:
        return local_weights() is not None
    except ModelError:  # it is told when a subject is asked for; upscaling does not need it
        return False


def _about(upload: Upload) -> messages.About:
    size = upload.sizes[0]._asdict()
    return messages.About(id=upload.id, name=upload.name, frames=len(upload.sizes), **size)


async def _png(
    request: Request, held: Stores, job: SaveJob, view: View, *, passing: bool = False
) -> Response:
    """A `passing` look displaces no picture that is in use."""

    def work(progress: Progress) -> Rendered:
        # Not taken before now, or every waiting request would keep a decoded picture alive.
        upload = job.upload
        preview = (
            Preview(upload.path, held.bounds.limits) if passing else held.uploads.preview(upload)
        )
        return preview.render(job.rendering, view, progress)

    task = held.views.add(work)
    with held.uploads.using(job.upload, job.onto):
        png, findings = await task.result_for(request)
    return Response(png, headers=findings.headers, media_type="image/png")


def _file_of(save: Save, afterwards: BackgroundTask | None = None) -> Response:
    if save.state == "failed":
        raise HTTPException(422, "; ".join(save.errors))
    if save.state != "done":
        raise HTTPException(409, "that result is not ready")
    return FileResponse(
        save.path,
        headers=attachment(save.name),
        media_type="application/octet-stream",
        background=afterwards,
    )


async def _forget(saves: Saves, save: Save) -> None:
    saves.forget(save)
