"""`foveate upscale` and `foveate cutout`."""

from typing import Any

from click import command, option

from foveate.cli import flags
from foveate.cli.console import ExitStatus
from foveate.cli.converting import convert
from foveate.cli.output_flags import output_flags
from foveate.cli.sections import SectionedCommand
from foveate.errors import OptionError


@command(
    cls=SectionedCommand,
    epilog="""foveate upscale photo.jpg
foveate upscale old.jpg -s 4 -o large.png
foveate upscale portrait.jpg --background blur
foveate upscale holiday/ --recursive -o large/""",
)
@flags.path_flags
@flags.size_flags(2)
@flags.solver_flags
@flags.subject_flags
@flags.background_flag("soft")
@flags.listing_flags
@output_flags
def upscale(**settings: Any) -> ExitStatus:
    """Enlarge pictures, or whole folders of them. A PATH of - is standard input."""
    return convert(**settings)


@command(
    cls=SectionedCommand,
    epilog="""foveate cutout photo.jpg
foveate cutout farm.jpg --subject cow --matte
foveate cutout shop/ --background white --canvas 2000x2000 --shadow contact -o listings/""",
)
@flags.path_flags
@flags.subject_flags
@option("--matte", is_flag=True, help="Write the alpha alone, as a grey picture.")
@flags.background_flag("transparent", kinds="transparent, blur")
@flags.listing_flags
@flags.size_flags(1)
@flags.solver_flags
@output_flags
def cutout(matte: bool, **settings: Any) -> ExitStatus:
    """Cut the subject out of pictures, as photo_cutout.png."""
    if settings["background"] in ("soft", "faithful"):
        raise OptionError("a cut-out's background is transparent, blur or a colour")
    return convert(**settings, task="matte" if matte else "cutout")
