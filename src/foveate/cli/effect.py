"""`foveate effect`."""

from collections.abc import Callable
from typing import Any

from click import Choice, group, option

from foveate.cli import flags
from foveate.cli.console import ExitStatus
from foveate.cli.converting import convert
from foveate.cli.output_flags import output_flags
from foveate.cli.sections import SectionedCommand
from foveate.options import taken
from foveate.options.effect import PARTS, Effect


@group
def effect() -> None:
    """Treat the subject and its background apart."""


def _effect_command(name: str, example: str) -> Callable[[Any], Any]:
    return effect.command(name, cls=SectionedCommand, epilog=f"foveate effect {name} {example}")


def _effect_flags(strength: str) -> Callable[[Any], Any]:
    return lambda function: flags.with_flags(
        function,
        flags.path_flags,
        option(
            "--strength", default=Effect.strength, show_default=True, metavar="0-1", help=strength
        ),
        flags.subject_flags,
        flags.crop_flag,
        flags.size_flags(1),
        flags.solver_flags,
        output_flags,
    )


def _apply(name: str, settings: dict[str, Any]) -> ExitStatus:
    effect = taken(Effect, settings := settings | {"name": name})
    return convert(**settings, effect=effect)


@_effect_command("zoom-blur", "dog.jpg --strength 0.7")
@_effect_flags("The length of the streaks.")
def zoom_blur(**settings: Any) -> ExitStatus:
    """Streak the background away from the subject."""
    return _apply("zoom-blur", settings)


@_effect_command("pop-up", "dog.jpg -o poster.jpg")
@flags.shadow_flag
@_effect_flags("How far the subject grows and the background recedes.")
def pop_up(**settings: Any) -> ExitStatus:
    """Enlarge the subject in place, over a dim background."""
    return _apply("pop-up", settings)


@_effect_command("compose", "dog.jpg --onto beach.jpg --position 0.3 0.6")
@option("--onto", required=True, metavar="FILE", help="The picture that the subject goes onto.")
@option(
    "--position",
    type=(float, float),
    metavar="X Y",
    help="Of the subject's middle, each from 0 to 1.  [default: standing near the bottom]",
)
@option(
    "--size",
    default=Effect.size,
    show_default=True,
    metavar="SHARE",
    help="Of that picture's width and height, within which the subject fits.",
)
@flags.shadow_flag
@_effect_flags("Of its shadow, and the match of light.")
def compose(**settings: Any) -> ExitStatus:
    """Put the subject onto another picture."""
    return _apply("compose", settings)


@_effect_command("emboss", "coin.jpg --part subject")
@option(
    "--part", type=Choice(PARTS), default=Effect.part, show_default=True, help="What to emboss."
)
@flags.background_flag("soft")
@_effect_flags("The depth of the relief.")
def emboss(**settings: Any) -> ExitStatus:
    """Turn the background, or the subject, into a relief."""
    return _apply("emboss", settings)
