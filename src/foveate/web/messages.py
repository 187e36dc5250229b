"""The JSON that goes in and out, from which the OpenAPI description is made."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from foveate.errors import OptionError
from foveate.image.geometry import Rectangle, Size
from foveate.options import MAX_SIDE
from foveate.options.output import Output
from foveate.pipeline.files import Conversion
from foveate.pipeline.resolve import ResolvedOptions
from foveate.segmentation.scribbles.strokes import Stroke
from foveate.web.bounds import Bounds
from foveate.web.commands import command_line
from foveate.web.names import LONGEST_NAME, own_name, plain_name
from foveate.web.settings import OwnModel, Settings, StoredSettings, Strict
from foveate.web.stores.previews import RenderSettings, Shown, View
from foveate.web.stores.saves import Save, SaveJob, State

MOST_STROKES, MOST_POINTS = 200, 1000

Share = Annotated[float, Field(ge=0, le=1)]
Edge = Annotated[int, Field(ge=0, le=MAX_SIDE)]
Name = Annotated[
    str, Field(max_length=LONGEST_NAME, description="What to call it. It is never opened.")
]


class StrokeMessage(Strict):
    """A line that corrects the subject."""

    points: list[tuple[Share, Share]] = Field(
        min_length=1, max_length=MOST_POINTS, description="As shares of the width and height."
    )
    keep: bool = Field(description="Whether the region is part of the subject.")
    radius: float = Field(default=0.01, gt=0, le=0.1, description="As a share of the width.")
    spread: bool = Field(default=True, description="To the region that it touches.")


class Corrections(Strict):
    strokes: list[StrokeMessage] = Field(default=[], max_length=MOST_STROKES)
    box: tuple[Edge, Edge, Edge, Edge] | None = Field(
        default=None, description="Left, top, right and bottom pixels of where the subject is."
    )

    def rendering(self, options: ResolvedOptions, output: Output) -> RenderSettings:
        if not self.strokes:
            return RenderSettings(options, output)
        if options.subject is None:
            raise OptionError("strokes correct a subject, so name one, such as auto")
        drawn = (Stroke(**dict(stroke)) for stroke in self.strokes)
        return RenderSettings(options, output, tuple(drawn))


class NamedSettings(Settings):
    name: Name = "picture"


class ResultRequest(Corrections):
    settings: StoredSettings = StoredSettings()


class ViewRequest(ResultRequest):
    layer: Shown = Field(
        default="result", description="The subject and the effort are grey pictures."
    )
    size: tuple[Edge, Edge] = Field(description="The width and height to bring the whole to.")
    area: tuple[Edge, Edge, Edge, Edge] | None = Field(
        default=None,
        description="Left, top, right and bottom within that size. The default is all of it.",
    )
    draft: bool = Field(
        default=False, description="A quick likeness, without the solver or matting."
    )

    @property
    def view(self) -> View:
        size = Size(*self.size)
        area = Rectangle(*self.area) if self.area else size.rectangle
        return View(self.layer, size, area, self.draft)


class Item(Corrections):
    id: str


class SaveRequest(Strict):
    pictures: list[Item] = Field(min_length=1, max_length=Bounds.pictures)
    settings: StoredSettings = StoredSettings()
    mask: bool = Field(default=False, description="Save the subject's mask, instead of the result.")


class Choices(BaseModel):
    subjects: list[str]
    finder_is_here: bool = Field(description="Otherwise the first subject downloads its network.")
    model: str | None = Field(description="The name of the file given to `serve --model`.")
    bounds: Bounds
    most_strokes: int = Field(default=MOST_STROKES, description="On one picture.")
    most_points: int = Field(default=MOST_POINTS, description="In one stroke.")


class About(BaseModel):
    id: str
    name: str
    width: int
    height: int
    frames: int


class Outline(BaseModel):
    """What saving would give."""

    name: str
    width: int
    height: int
    format: str
    command: str
    mask: str | None = Field(description="The saved mask that the command needs, if any.")
    notes: list[str]

    @staticmethod
    def of(job: SaveJob, settings: Settings, model: OwnModel | None) -> "Outline":
        upload, rendering = job.upload, job.rendering
        conversion = Conversion.of(upload.path, rendering.options, rendering.output)
        notes, source, files = conversion.notes, Path(plain_name(upload.name)), {}
        if job.onto:
            files["onto"] = own_name(job.onto.given_name)
        if model and settings.model:
            files["model"] = str(model.path)
        if rendering.strokes:
            files["mask"] = f"{source.stem}_{rendering.for_matte.options.label}.png"
        if len(upload.sizes) > 1:
            notes.append(f"the first of its {len(upload.sizes)} frames is shown, and all are saved")
        given = settings.given
        if box := rendering.options.box:
            given["box"] = ",".join(map(str, box))
        return Outline(
            name=conversion.name_for(source),
            **conversion.encoding.sizes[0]._asdict(),
            format=conversion.encoding.format.name,
            command=command_line(own_name(upload.given_name), given, files),
            mask=files.get("mask"),
            notes=notes,
        )


class Expiry(Strict):
    seconds: float | None = Field(ge=0, le=3600, description="Null lets it run to its end.")


class SaveStatus(BaseModel):
    id: str
    state: State
    name: str = Field(description="Of the file, once it is done.")
    share: float = Field(description="Of the work that is done.")
    errors: list[str] = Field(description="One for each picture that failed, with its name.")
    notes: list[str]

    @staticmethod
    def of(save: Save) -> "SaveStatus":
        state = save.state
        share = 1 if state == "done" else save.task.share
        return SaveStatus(
            id=save.id,
            state=state,
            name=save.name,
            share=share,
            errors=save.errors,
            notes=save.notes,
        )
