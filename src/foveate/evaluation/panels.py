"""A figure of titled panels, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

PANEL_INCHES, DOTS_PER_INCH = 4.2, 110
PALETTE = ("#33415c", "#f4a261", "#e9ecef")


@dataclass(frozen=True)
class ImagePanel:
    """RGB or RGBA; or one plane of 0..`most`; or one plane of indices into `kinds`."""

    title: str
    pixels: np.ndarray
    most: float = 1
    colours: str = "gray"
    kinds: Sequence[str] = ()

    def draw(self, axes: Any) -> None:
        axes.set_axis_off()
        if self.kinds:
            shades = ListedColormap(PALETTE[: len(self.kinds)])
            axes.imshow(self.pixels, shades, vmin=0, vmax=shades.N - 1, interpolation="nearest")
            keys = [Patch(color=shades(i), label=kind) for i, kind in enumerate(self.kinds)]
            axes.legend(handles=keys, loc="lower right", fontsize="small", facecolor="#adb5bd")
            return
        shown = axes.imshow(self.pixels, self.colours, vmin=0, vmax=self.most)
        if self.most > 1:
            axes.figure.colorbar(shown, axes.inset_axes((1.02, 0, 0.03, 1)))


@dataclass(frozen=True)
class Bars:
    title: str
    counts: dict[str, np.ndarray]

    def draw(self, axes: Any) -> None:
        for index, (name, counts) in enumerate(self.counts.items()):
            places = np.arange(len(counts)) + 0.8 + 0.4 * index
            axes.bar(places, counts, 0.4, label=name, color=PALETTE[1 - index])
        axes.set(xlabel="cluster", ylabel="atoms", xticks=range(1, len(counts) + 1, 2))
        axes.legend()


Panel = ImagePanel | Bars


def draw(panels: Sequence[Panel], file: BinaryIO, format: str) -> None:
    columns = (
        min((4, 3), key=lambda count: -len(panels) % count) if len(panels) > 4 else len(panels)
    )
    rows = -(-len(panels) // columns)
    shapes = [panel.pixels.shape for panel in panels if isinstance(panel, ImagePanel)]
    tall = min(max(shapes[0][0] / shapes[0][1], 0.5), 1.5) + 0.08
    figure = Figure((columns * PANEL_INCHES, rows * PANEL_INCHES * tall), layout="constrained")
    for index, panel in enumerate(panels):
        axes = figure.add_subplot(rows, columns, index + 1)
        axes.set_title(panel.title, parse_math=False)
        panel.draw(axes)
    figure.savefig(file, format=format, dpi=DOTS_PER_INCH)
