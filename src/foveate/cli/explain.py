"""`foveate explain`."""

from pathlib import Path
from typing import Any

from click import argument, command, option

from foveate.cli import flags
from foveate.cli.console import print_path
from foveate.cli.sections import SectionedCommand
from foveate.errors import OptionError
from foveate.io.atomic import check_target, written_atomically
from foveate.io.targets import check_not_an_input, is_folder
from foveate.options import Options

FORMATS = ("png", "jpg", "jpeg", "pdf", "svg")


@command(
    cls=SectionedCommand,
    epilog="foveate explain photo.jpg -s 4\nfoveate explain model.safetensors -o atoms.pdf",
)
@argument("path", type=Path)
@option(
    "-o",
    "--output",
    "out",
    metavar="FIGURE",
    help="A PNG, JPEG, PDF or SVG.  [default: photo_explained.png, beside PATH]",
)
@flags.size_flags(2)
@flags.solver_flags
@flags.subject_flags
@flags.background_flag("soft")
@option("--overwrite", is_flag=True, help="Replace FIGURE if it exists.")
def explain(path: Path, out: str | None, overwrite: bool, **settings: Any) -> None:
    """Draw every stage of a picture's enlargement, or the atoms of a model, side by side."""
    target = path.parent if out is None else Path(out)
    if out is None or is_folder(out):
        target /= f"{path.stem}_explained.png"
    if (format := target.suffix[1:].lower()) not in FORMATS:
        raise OptionError(f"a figure is a PNG, JPEG, PDF or SVG, not {target.suffix}")
    from foveate.pipeline.resolve import resolve

    options = resolve(Options(**settings))
    named = [path, settings["model"], *(settings["subject"] or ()), *options.files.values()]
    check_not_an_input(target, named)
    check_target(target, overwrite=overwrite)
    from foveate.evaluation.atoms import model_panels
    from foveate.evaluation.explain import stages
    from foveate.evaluation.panels import draw
    from foveate.models import load_model
    from foveate.models.file import is_model_file

    panels = list(model_panels(load_model(path)) if is_model_file(path) else stages(path, options))
    with written_atomically(target, overwrite=overwrite) as file:
        draw(panels, file, format)
    print_path(target)
