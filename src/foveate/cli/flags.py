"""Options that several commands share. Each is named after the setting that it fills."""

from typing import Any

from click import Choice, option

from foveate.pipeline.options import TOLERANCES, Options


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def with_flags(function: Any, *flags: Any) -> Any:
    """As if each were a decorator, in this order."""
    for flag in reversed(flags):
        function = flag(function)
    return function


def solver_flags(function: Any) -> Any:
    return with_flags(
        function,
        option(
            "--effort",
            type=Choice(list(TOLERANCES)),
            default=Options.effort,
            show_default=True,
            help="How soon the solver stops where there is little detail.",
        ),
        option("--model", metavar="FILE", help="A model file, instead of the bundled ones."),
        option(
            "--sharpness",
            type=_number_or_word,
            default=Options.sharpness,
            show_default=True,
            metavar="auto|NUMBER",
            help="From -1 (softer) to 1 (sharper); 0 is no correction.",
        ),
        option(
            "--denoise",
            type=_number_or_word,
            default=Options.denoise,
            show_default=True,
            metavar="auto|SIGMA",
            help="Noise to remove, in 8-bit grey levels (0 to 50).",
        ),
        option(
            "--deblock",
            type=_number_or_word,
            default=Options.deblock,
            show_default=True,
            metavar="auto|table|0",
            help="Clean up compression, by a JPEG's own table or else an estimate.",
        ),
        option(
            "--device",
            default=Options.device,
            show_default=True,
            metavar="cpu|cuda",
            help="cuda needs the train extra.",
        ),
        option("--threads", type=int, metavar="N", help="Threads to use.  [default: every core]"),
    )
