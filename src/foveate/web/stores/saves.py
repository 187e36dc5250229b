"""Results at full size: one picture as its file, or several as a zip."""

import asyncio
import gc
import shutil
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from fastapi import HTTPException

from foveate.compute.workers import Workers
from foveate.errors import FoveateError, OutputError
from foveate.io.atomic import writing_to
from foveate.io.limits import Limits
from foveate.pipeline.plan import Progress
from foveate.web.bounds import Bounds
from foveate.web.names import plain_name, unused_name
from foveate.web.stores.previews import Preview, RenderSettings
from foveate.web.stores.queues import Cancelled, Queue, QueuedWork
from foveate.web.stores.uploads import Upload, discard, naming_uploads, new_id

State = Literal["waiting", "running", "done", "failed"]


@dataclass(frozen=True)
class SaveJob:
    upload: Upload
    rendering: RenderSettings
    onto: Upload | None = None

    def linked_into(self, folder: Path) -> "SaveJob":
        upload, rendering = self.upload.linked_into(folder), self.rendering
        if self.onto is None:
            return SaveJob(upload, rendering)
        onto = self.onto.linked_into(folder)
        options = rendering.options.with_files({"onto": onto.path})
        return SaveJob(upload, replace(rendering, options=options), onto)


@dataclass
class Save:
    """A folder with links to the inputs, which may meanwhile be forgotten, and then the result."""

    folder: Path
    task: QueuedWork[None] = field(init=False)
    name: str = ""  # of the result, once it is whole
    length: int = 0
    expiry: asyncio.TimerHandle | None = None
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def path(self) -> Path:
        return self.folder / "result"

    @property
    def state(self) -> State:
        if not self.task.future.done():
            return "running" if self.task.future.running() else "waiting"
        return "done" if self.name else "failed"

    def run(self, jobs: Sequence[SaveJob], limits: Limits, progress: Progress) -> None:
        try:
            with writing_to("the result"):
                if len(jobs) == 1:
                    name = self._convert(jobs[0], self.path, limits, progress)
                else:
                    name = self._zip(jobs, limits, Workers(1, progress))
                self.name, self.length = name, self.path.stat().st_size
        except FoveateError as error:
            self.errors.append(str(error))
        except Cancelled:  # its traceback would keep the encoder's strips
            self.errors.append("cancelled")
        finally:
            gc.collect()  # encoding leaves megabytes in cycles, too few objects to set it off
            for path in self.folder.iterdir():
                if not (self.name and path == self.path):
                    discard(path)

    def _convert(self, job: SaveJob, target: Path, limits: Limits, progress: Progress) -> str:
        with naming_uploads(job.upload, job.onto), target.open("w+b") as file:
            try:
                conversion = Preview(job.upload.path, limits).conversion(job.rendering)
                conversion.run(file, progress)
            except MemoryError:
                raise OutputError("out of memory") from None
        self.notes += [f"{job.upload.name}: {note}" for note in conversion.notes]
        return conversion.name_for(Path(plain_name(job.upload.name)))

    def _zip(self, jobs: Sequence[SaveJob], limits: Limits, listener: Workers) -> str:
        """A picture that fails does not stop the others."""
        member, count = self.folder / "member", len(jobs)
        with zipfile.ZipFile(self.path, "w") as archive:
            for index, job in enumerate(jobs):
                progress = listener.part(index / count, (index + 1) / count).report
                progress(0)
                try:
                    name = self._convert(job, member, limits, progress)
                except FoveateError as error:
                    self.errors.append(str(error))
                else:
                    archive.write(member, unused_name(name, archive.namelist()))
        return "foveate.zip" if len(self.errors) < count else ""


class Saves:
    """Used from the event loop alone. One runs at a time, since each uses every core."""

    def __init__(self, folder: Path, bounds: Bounds) -> None:
        self._folder, self._bounds = folder, bounds
        self._kept: dict[str, Save] = {}
        self.queue = Queue(1, bounds.queued_saves)

    def start(self, jobs: Sequence[SaveJob]) -> Save:
        self.queue.check_room()
        self._make_room()
        save = Save(self._folder / new_id())
        with writing_to("the result"):
            save.folder.mkdir()
            linked = [job.linked_into(save.folder) for job in jobs]
        save.task = self.queue.add(lambda progress: save.run(linked, self._bounds.limits, progress))
        self._kept[save.id] = save
        return save

    def __getitem__(self, id: str) -> Save:
        if id not in self._kept:
            raise HTTPException(404, "that result is not here, or no longer; save it again")
        return self._kept[id]

    def forget(self, save: Save) -> None:
        """Cancel it if it is unfinished. Its files go as soon as it has stopped."""
        self._kept.pop(save.id, None)
        save.task.cancel()
        save.task.future.add_done_callback(lambda _: shutil.rmtree(save.folder, ignore_errors=True))

    def expire(self, save: Save, seconds: float | None) -> None:
        """Cancel it if it is still unfinished after this long. None takes that back."""

        def cancel() -> None:
            if not save.task.future.done():
                self.forget(save)

        if save.expiry:
            save.expiry.cancel()
        if seconds is not None:
            save.expiry = asyncio.get_running_loop().call_later(seconds, cancel)

    def _make_room(self) -> None:
        for save in [save for save in self._kept.values() if save.task.future.done()]:
            length = sum(kept.length for kept in self._kept.values())
            if len(self._kept) >= self._bounds.results or length > self._bounds.stored_bytes:
                self.forget(save)
