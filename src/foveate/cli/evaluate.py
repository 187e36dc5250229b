"""`foveate evaluate`."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from foveate.cli.console import ExitStatus, printable, say, showing_progress
from foveate.cli.flags import (
    DeblockFlag,
    DenoiseFlag,
    EffortFlag,
    MaxInputFlag,
    ModelFlag,
    ThreadsFlag,
    number_or_word,
)
from foveate.errors import PictureError
from foveate.pictures.limits import Limits
from foveate.pipeline.options import Options

if TYPE_CHECKING:
    from foveate.evaluation.protocol import Score


def evaluate(
    folder: Annotated[str, Argument(metavar="FOLDER", help="Originals, or one original.")],
    scale: Annotated[
        int | None,
        Option("-s", "--scale", min=2, metavar="N", help="A whole factor.  [default: 2]"),
    ] = None,
    effort: EffortFlag = Options.effort,
    model: ModelFlag = None,
    jpeg: Annotated[
        int | None,
        Option(
            min=1, max=100, metavar="QUALITY", help="Save each reduced picture as a JPEG first."
        ),
    ] = None,
    denoise: DenoiseFlag = Options.denoise,
    deblock: DeblockFlag = "auto",
    threads: ThreadsFlag = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    max_input_megapixels: MaxInputFlag = 100,  # scoring holds several float copies of a picture
) -> None:
    """Reduce originals, enlarge them again, and score that beside bicubic."""
    cleaning: dict[str, Any] = {"denoise": denoise, "deblock": number_or_word(deblock)}
    options = Options(
        scale,
        effort=effort,
        model=model,
        threads=threads,
        limits=Limits(max_input_megapixels),
        **cleaning,
    )
    from foveate.batch.finding import pictures_in
    from foveate.evaluation.protocol import make_pair, mean_scores, score_pair, warm_up

    paths, rows, scale = [Path(path) for path in pictures_in(folder)], {}, round(options.factor)
    warm_up(options)
    with showing_progress(folder) as progress:
        for index, path in enumerate(paths):
            progress(index / len(paths))
            try:
                rows[path.name] = score_pair(make_pair(path, scale, jpeg, options.limits), options)
            except PictureError as error:
                say(f"failed: {error}")
    if not rows:
        raise PictureError(f"there are no pictures to score in {folder}")
    mean = mean_scores(list(rows.values()))
    if as_json:
        pictures = [{"name": name} | _plain(row) for name, row in rows.items()]
        print(
            json.dumps(
                {
                    "scale": scale,
                    "effort": effort,
                    "jpeg": jpeg,
                    "pictures": pictures,
                    "mean": _plain(mean),
                },
                indent=2,
            )
        )
    else:
        _print_table([*rows.items(), ("mean", mean)], f"x{scale} {effort}")
    raise Exit(ExitStatus.DONE if len(rows) == len(paths) else ExitStatus.FAILED)


def _plain(row: dict[str, "Score"]) -> dict[str, Any]:
    """JSON has no infinity, so the PSNR of a perfect result is null."""
    return {
        method: {
            part: value if math.isfinite(value) else None for part, value in asdict(score).items()
        }
        for method, score in row.items()
    }


def _print_table(rows: list[tuple[str, dict[str, "Score"]]], title: str) -> None:
    width = max(len(title), *(len(printable(name)) for name, _ in rows))
    print(f"{'':{width}}" + "".join(f"{method:>26}" for method in rows[0][1]))
    print(f"{title:{width}}" + f"{'PSNR':>10}{'SSIM':>8}{'seconds':>8}" * len(rows[0][1]))
    for name, row in rows:
        cells = (
            f"{score.psnr:10.2f}{score.ssim:8.4f}{score.seconds:8.3f}" for score in row.values()
        )
        print(f"{printable(name):{width}}" + "".join(cells))
