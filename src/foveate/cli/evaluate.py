"""`foveate evaluate`."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, TypeVar

from click import Choice, FloatRange, IntRange, argument, command, option
from click import Path as ExistingPath

from foveate.cli.console import ExitStatus, printable, say, showing_progress
from foveate.cli.flags import solver_flags, subject_flags
from foveate.cli.sections import SectionedCommand
from foveate.errors import OptionError, PictureError
from foveate.io.limits import Limits
from foveate.options import Options

if TYPE_CHECKING:
    from foveate.evaluation.protocol import Score
    from foveate.pipeline.resolve import ResolvedOptions

REDUCTIONS = ("bicubic", "lanczos", "box", "bilinear", "sharpened")
LARGEST = 100  # megapixels; scoring holds several float copies of a picture

Row = TypeVar("Row")


@command(
    cls=SectionedCommand,
    epilog="foveate evaluate originals/ -s 4\nfoveate evaluate photos/ --truth masks/",
)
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
@option(
    "--wear",
    type=FloatRange(0, 1),
    metavar="0-1",
    help="Instead, blur, resize, add noise and compress at random, with this severity.",
)
@option("--dists", is_flag=True, help="Score DISTS too. Needs the train extra, and a download.")
@option(
    "--truth",
    type=ExistingPath(exists=True, path_type=Path),
    metavar="FOLDER",
    help="Score the subjects instead, against these true masks or mattes, matched by name.",
)
@subject_flags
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
    folder: str,
    reduction: str,
    jpeg: int | None,
    wear: float | None,
    dists: bool,
    truth: Path | None,
    as_json: bool,
    limit: float,
    **settings: Any,
) -> ExitStatus:
    """Reduce the originals in FOLDER, enlarge them again, and score that beside bicubic.

    With --truth, score how well their subjects are found or matted.
    """
    options = Options(limits=Limits(limit), **settings)
    reduced = jpeg or reduction != REDUCTIONS[0]
    if truth and (reduced or options.scale or wear is not None or dists):
        raise OptionError("--truth scores pictures as they are, without -s, --jpeg or --reduction")
    if reduced and wear is not None:
        raise OptionError("--wear chooses its own reduction and compression")
    if (options.mask or options.trimap) and not truth:
        raise OptionError("--mask and --trimap are scored against true masks; give --truth")
    from foveate.batch.finding import pictures_in
    from foveate.pipeline.resolve import resolve

    paths = [Path(path) for path in pictures_in(folder)]
    if truth:
        from foveate.pipeline.mask_folders import without_companions

        paths = without_companions(paths)
        scored = _subjects(folder, paths, truth, resolve(options), as_json)
    else:
        scored = _enlargements(
            folder, paths, reduction, jpeg, wear, resolve(options), as_json, dists
        )
    return ExitStatus.DONE if scored == len(paths) else ExitStatus.FAILED


def _score_each(folder: str, paths: list[Path], score: Callable[[Path], Row]) -> dict[str, Row]:
    rows = {}
    with showing_progress(folder) as progress:
        for index, path in enumerate(paths):
            progress(index / len(paths))
            try:
                rows[path.name] = score(path)
            except PictureError as error:
                say(f"failed: {error}")
    if not rows:
        raise PictureError(
            f"there are no pictures to score in {folder}"
            if not paths
            else f"none of the pictures in {folder} could be scored"
        )
    return rows


def _subjects(
    folder: str, paths: list[Path], truth: Path, options: "ResolvedOptions", as_json: bool
) -> int:
    from foveate.evaluation.masks import MaskScore
    from foveate.evaluation.subjects import score_subject

    scored = _score_each(folder, paths, lambda path: score_subject(path, truth, options))
    scores, times = zip(*scored.values(), strict=True)
    *rows, mean = (
        {
            "iou": score.iou,
            "max_f": score.max_f,
            "mae": score.mae,
            "sad": score.sad,
            "seconds": time,
        }
        for score, time in (*scored.values(), (MaskScore.mean(scores), fmean(times)))
    )
    if as_json:
        pictures = [{"name": name} | row for name, row in zip(scored, rows, strict=True)]
        print(json.dumps({"pictures": pictures, "mean": mean}, indent=2))
    else:
        names = [*map(printable, scored), "mean"]
        width = max(map(len, names))
        print(" " * width + "".join(f"{h:>9}" for h in ("IoU", "max F", "MAE", "SAD", "seconds")))
        for name, row in zip(names, (*rows, mean), strict=True):
            print(f"{name:{width}}" + "".join(f"{value:9.3f}" for value in row.values()))
    return len(rows)


def _enlargements(
    folder: str,
    paths: list[Path],
    reduction: str,
    jpeg: int | None,
    wear: float | None,
    options: "ResolvedOptions",
    as_json: bool,
    dists: bool,
) -> int:
    from foveate.degradation.synthesis import named_degrader
    from foveate.degradation.wear import Wear
    from foveate.evaluation.protocol import make_pair, mean_scores, score_pair
    from foveate.pipeline.stages import warm_up

    scale = round(options.factor)
    degrader = named_degrader(reduction, scale, jpeg) if wear is None else Wear(scale, wear)

    def scored(path: Path) -> dict[str, "Score"]:
        seed = [paths.index(path), round(100 * (wear or 0))]
        return score_pair(
            make_pair(path, degrader, options.limits, seed), options, with_dists=dists
        )

    warm_up(options)
    rows = _score_each(folder, paths, scored)
    mean = mean_scores(list(rows.values()))
    if as_json:
        pictures = [{"name": name} | _plain(row) for name, row in rows.items()]
        settings = {
            "scale": scale,
            "effort": options.effort,
            "reduction": reduction,
            "jpeg": jpeg,
            "wear": wear,
            "style": options.style,
        }
        print(json.dumps(settings | {"pictures": pictures, "mean": _plain(mean)}, indent=2))
    else:
        setting = options.effort if options.solver == "unrolled" else options.solver
        _print_table([*rows.items(), ("mean", mean)], f"x{scale} {setting}")
    return len(rows)


def _plain(row: dict[str, "Score"]) -> dict[str, Any]:
    """JSON has no infinity, so the PSNR of a perfect result is null."""
    return {
        method: {
            part: value if math.isfinite(value) else None
            for part, value in asdict(score).items()
            if value is not None
        }
        for method, score in row.items()
    }


def _print_table(rows: list[tuple[str, dict[str, "Score"]]], title: str) -> None:
    width = max(len(title), *(len(printable(name)) for name, _ in rows))
    dists = rows[0][1]["bicubic"].dists is not None
    heading = f"{'PSNR':>10}{'SSIM':>8}" + f"{'DISTS':>8}" * dists + f"{'seconds':>8}"
    print(f"{'':{width}}" + "".join(method.rjust(len(heading)) for method in rows[0][1]))
    print(f"{title:{width}}" + heading * len(rows[0][1]))
    for name, row in rows:
        cells = (
            f"{score.psnr:10.2f}{score.ssim:8.4f}"
            + f"{score.dists or 0:8.3f}" * dists
            + f"{score.seconds:8.3f}"
            for score in row.values()
        )
        print(f"{printable(name):{width}}" + "".join(cells))
