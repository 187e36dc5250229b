"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from foveate.pipeline.options import Effort

EffortFlag = Annotated[
    Effort, Option(help="How soon the solver stops where there is little detail.")
]
ModelFlag = Annotated[
    Path | None, Option(metavar="FILE", help="A model file, instead of the bundled ones.")
]
DenoiseFlag = Annotated[
    float, Option(metavar="SIGMA", help="Noise to remove, in 8-bit grey levels (0 to 50).")
]
DeblockFlag = Annotated[
    str, Option(metavar="auto|0", help="Clean a JPEG by its own quantisation table.")
]
ThreadsFlag = Annotated[
    int | None, Option(metavar="N", help="Threads to use.  [default: every core]")
]
MaxInputFlag = Annotated[float, Option(metavar="N", help="Refuse a larger input.")]


def number_or_word(text: str) -> float | str:
    """For options such as `auto|0`, which `Options` then checks."""
    try:
        return float(text)
    except ValueError:
        return text
