"""Draw docs/pictures/quality-against-time.png: python -m benchmarks.plot BSD25/

The peers' times are their stand-ins', in the quicker float32 runtime. Their scores are those of
their published weights on BSD25, so the folder must hold those pictures.
"""

import sys
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator, ScalarFormatter

from benchmarks.measuring import Bench, race
from benchmarks.peers import STAND_INS, networks, stand_in
from benchmarks.solver import UNESTIMATED, ours, quality
from foveate.options import TOLERANCES

PEERS = {
    "sesr_m5_x2": ("SESR-M5", 31.44),
    "span_x2": ("SPAN", 31.93),
    "spanv2_x4": ("SPANv2", 27.42),
    "span_x4": ("SPAN", 27.60),
}
Point = tuple[str, float, float]  # name, seconds per input megapixel, PSNR


def measured(bench: Bench, scale: int) -> tuple[list[Point], list[Point]]:
    """Ours, and the peers'."""
    pairs = bench.pairs(scale)
    peers = [name for name in PEERS if STAND_INS[name][0] == scale]
    runners = [ours(scale, effort=effort, **UNESTIMATED) for effort in TOLERANCES]
    theirs = [run for name in peers for run in list(networks(stand_in(name)).values())[:2]]
    times = race([*runners, *theirs], [pair.reduced for pair in pairs])
    times[len(runners) :] = map(min, times[len(runners) :: 2], times[len(runners) + 1 :: 2])
    named = [
        (effort, quality(run, pairs, scale))
        for effort, run in zip(TOLERANCES, runners, strict=True)
    ] + [PEERS[name] for name in peers]
    points = [(name, seconds, score) for (name, score), seconds in zip(named, times, strict=True)]
    return points[: len(runners)], points[len(runners) :]


def draw(axes: Axes, points: list[Point], label: str, style: str, colour: str, lift: int) -> None:
    _, times, scores = zip(*points, strict=True)
    axes.plot(times, scores, style, color=colour, label=label)
    for name, seconds, score in points:
        axes.annotate(name, (seconds, score), (5, lift), textcoords="offset points", color=colour)
        print(f"  {name:8} {seconds:5.3f} s  {score:.3f} dB")


def main(folder: Path) -> None:
    figure = Figure((9, 3.8), layout="constrained")
    for axes, scale in zip(figure.subplots(1, 2), (2, 4), strict=True):
        print(f"x{scale}")
        mine, theirs = measured(Bench(folder, [], Path()), scale)
        draw(axes, mine, "Foveate", "o-", "#1f5fa8", -11)
        draw(axes, theirs, "Peers", "s", "#b3541e", 5)
        axes.set(title=f"x{scale}", xscale="log", xlim=(0.1, 10), ylabel="PSNR on BSD25 (dB)")
        axes.set_xlabel("Seconds per input megapixel, one thread")
        axes.xaxis.set(
            major_locator=FixedLocator([0.125, 0.25, 0.5, 1, 2, 4, 8]),
            major_formatter=ScalarFormatter(),
            minor_locator=NullLocator(),
        )
        axes.margins(y=0.15)
        axes.grid(alpha=0.25)
        axes.legend(loc="upper left")
    figure.savefig(Path(__file__).parents[1] / "docs/pictures/quality-against-time.png", dpi=110)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
