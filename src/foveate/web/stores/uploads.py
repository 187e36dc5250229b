"""The pictures that clients have sent, in temporary files under names of our own."""

import secrets
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from fastapi import HTTPException, Request

from foveate.errors import FoveateError, naming
from foveate.image.geometry import Size
from foveate.io.formats import ADVICE_BY_SUFFIX, PICTURE_SUFFIXES
from foveate.web.bounds import Bounds
from foveate.web.names import shown_name
from foveate.web.refusals import busy
from foveate.web.stores.memo import Memo
from foveate.web.stores.previews import Preview


def new_id() -> str:
    """Nothing lists them, so one client cannot reach what another has sent."""
    return secrets.token_hex(16)


def discard(path: Path) -> None:
    with suppress(OSError):  # Windows keeps an open file, which then goes with its folder
        path.unlink()


@dataclass(frozen=True)
class Upload:
    given_name: str
    path: Path
    sizes: list[Size] = field(default_factory=list)
    length: int = 0

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def name(self) -> str:
        return shown_name(self.given_name)

    def linked_into(self, folder: Path) -> "Upload":
        """The same picture, which stays for as long as that folder does."""
        if not (link := folder / self.path.name).exists():
            link.hardlink_to(self.path)
        return replace(self, path=link)


@contextmanager
def naming_uploads(upload: Upload, onto: Upload | None) -> Iterator[None]:
    """The pipeline knows the picture that compose goes onto by its path, and users by its name."""
    try:
        with naming(upload.name):
            yield
    except FoveateError as error:
        if onto:
            error.args = (str(error).replace(str(onto.path), onto.name),)
        raise


class Uploads:
    """Used from the event loop, but for `preview`. When it is full, the longest unused goes."""

    def __init__(self, folder: Path, bounds: Bounds) -> None:
        self._folder, self._bounds, self._arriving = folder, bounds, 0
        self._kept: OrderedDict[str, Upload] = OrderedDict()
        self._previews: Memo[Preview] = Memo(bounds.decoded_pictures)

    @asynccontextmanager
    async def received(self, request: Request, name: str) -> AsyncIterator[Path]:
        """The request's body in a file, which is removed afterwards unless it has been kept."""
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise HTTPException(415, "send the file itself as the body: curl --data-binary @FILE")
        if self._arriving >= self._bounds.uploads_at_once:
            raise busy("too many pictures are arriving")
        # The command goes by the suffix too, for the result's format and to tell RAW from TIFF.
        suffix = PurePosixPath(name).suffix
        known = suffix.lower() in PICTURE_SUFFIXES | ADVICE_BY_SUFFIX.keys()
        path = self._folder / (new_id() + suffix * known)
        self._arriving += 1
        try:
            try:
                with path.open("xb") as file:
                    async for part in request.stream():
                        file.write(part)
            except OSError as error:
                raise HTTPException(507, f"{name}: cannot be stored ({error.strerror})") from error
            yield path
        finally:
            self._arriving -= 1
            if path.stem not in self._kept:
                discard(path)

    def keep(self, upload: Upload) -> None:
        self._kept[upload.id] = upload
        while (
            len(self._kept) > self._bounds.pictures
            or sum(kept.length for kept in self._kept.values()) > self._bounds.stored_bytes
        ):
            self.forget(next(iter(self._kept)))

    def __getitem__(self, id: str) -> Upload:
        if id not in self._kept:
            raise HTTPException(404, "that picture is not here, or no longer; send it again")
        self._kept.move_to_end(id)
        return self._kept[id]

    @contextmanager
    def using(self, upload: Upload, onto: Upload | None) -> Iterator[None]:
        """Errors name the pictures. If the first was dropped meanwhile, that is the error."""
        try:
            with naming_uploads(upload, onto):
                yield
        except FoveateError:
            self[upload.id]
            raise

    def preview(self, upload: Upload) -> Preview:
        return self._previews.get(upload.id, lambda: Preview(upload.path, self._bounds.limits))

    def forget(self, id: str) -> None:
        discard(self[id].path)
        del self._kept[id]
        self._previews.forget(id)
