"""`foveate evaluate`."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import Choice, IntRange, argument, command, option

from foveate.cli.console import ExitStatus, printable, say, showing_progress
from foveate.cli.flags import solver_flags
from foveate.errors import PictureError
from foveate.pictures.limits import Limits
from foveate.pipeline.options import Options

if TYPE_CHECKING:
    from foveate.evaluation.protocol import Score

REDUCTIONS = ("bicubic", "lanczos", "box", "bilinear", "sharpened")
LARGEST = 100  # megapixels; scoring holds several float copies of a picture


@command
@argument("folder")
@option("-s", "--scale", type=IntRange(2), metavar="N", help="A whole factor.  [default: 2]")
@solver_flags
@option(
    "--jpeg",
    type=IntRange(1, 100),
    metavar="QUALITY",
    help="Save each reduced picture as a JPEG first.",
)
@option(
    "--reduction",
    type=Choice(REDUCTIONS),
    default="bicubic",
    show_default=True,
    help="How the originals are reduced.",
)
@option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@option(
    "--max-input-megapixels",
    "limit",
    type=float,
    default=LARGEST,
    show_default=True,
    metavar="N",
    help="Refuse a larger original.",
)
def evaluate(
    folder: str, reduction: str, jpeg: int | None, as_json: bool, limit: float, **settings: Any
) -> ExitStatus:
    """Reduce the originals in FOLDER, enlarge them again, and score that beside bicubic."""
    options = Options(limits=Limits(limit), **settings)
    effort = options.effort
    from foveate.batch.finding import pictures_in
    from foveate.evaluation.degrading import named_degradation
    from foveate.evaluation.protocol import make_pair, mean_scores, score_pair, warm_up

    paths, rows, scale = [Path(path) for path in pictures_in(folder)], {}, round(options.factor)
    degradation = named_degradation(reduction, scale, jpeg)
    warm_up(options)
    with showing_progress(folder) as progress:
        for index, path in enumerate(paths):
            progress(index / len(paths))
            try:
                rows[path.name] = score_pair(make_pair(path, degradation, options.limits), options)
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
                    "reduction": reduction,
                    "jpeg": jpeg,
                    "pictures": pictures,
                    "mean": _plain(mean),
                },
                indent=2,
            )
        )
    else:
        _print_table([*rows.items(), ("mean", mean)], f"x{scale} {effort}")
    return ExitStatus.DONE if len(rows) == len(paths) else ExitStatus.FAILED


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
