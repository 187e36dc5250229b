"""What a run of `foveate learn upscaler` is asked to do, and the model that it starts from."""

from dataclasses import dataclass, replace

import numpy as np

from foveate.errors import OptionError
from foveate.models import BUNDLED_SCALES, UnrolledModel, bundled_model, read_model
from foveate.options import Effort, Options
from foveate.training.upscaler.shaping import untrained_model


@dataclass(frozen=True)
class TrainingConfig:
    """What to learn, and how. With no `minutes`, the decoder is refitted and nothing else."""

    scale: int | None = None
    minutes: float = 0
    start: str | None = None  # a model file, "nothing", or None for the bundled model
    atoms: int | None = None
    steps: int | None = None
    compute_budget: float | None = None
    exits: tuple[int, ...] = ()  # the depths, short of all steps, at which a block may stop
    effort: Effort | None = None  # that the model is meant for; None for all of them
    rate_scale: float | None = None  # of the learning rate; 1 suits a start from nothing
    distil: bool = False  # learn the starting model's results, rather than the originals
    general: bool = False  # for pictures of every kind, not for this kind alone
    teacher: str | None = None  # the file of an upscaler to imitate on worn pictures
    device: str = "cpu"
    seed: int = 0

    def __post_init__(self) -> None:
        Options(device=self.device, effort=self.effort or "balanced")
        if self.atoms and self.atoms % 16:
            raise OptionError(f"--atoms must be a multiple of 16, not {self.atoms}")
        if self.distil and not (self.atoms or self.steps or self.general):
            raise OptionError(
                "--distil needs something new to learn: --atoms, --steps or --general"
            )
        if self.teacher and (not self.minutes or self.distil or self.exits or self.effort):
            raise OptionError(
                "--teacher needs --minutes, and takes no --distil, --exit or --effort"
            )
        if self.teacher and (self.atoms or self.steps) and self.start != "nothing":
            raise OptionError("with --teacher, --atoms and --steps need --start nothing")
        if not self.minutes and (self.reshapes or self.rate_scale or self.device != "cpu"):
            raise OptionError(
                "--start nothing, --atoms, --steps, --appetite, --exit, --pace and --device "
                "need --minutes"
            )

    @property
    def reshapes(self) -> bool:
        return self.start == "nothing" or any(
            (self.atoms, self.steps, self.compute_budget, self.exits)
        )


def starting_model(
    config: TrainingConfig, random: np.random.Generator, style: str = "faithful"
) -> UnrolledModel:
    if config.start is None:
        if (config.scale or 2) not in BUNDLED_SCALES:
            raise OptionError("only x2, x3 and x4 are bundled; for another scale, give --start")
        return bundled_model(config.scale or 2, config.effort or "balanced", style)
    if config.start == "nothing":
        return untrained_model(config.scale or 2, config.atoms or 48, config.steps or 16, random)
    model = read_model(config.start, UnrolledModel)
    if config.scale in (None, model.scale):
        return model
    decoder = np.zeros((3 * (config.scale or 2) ** 2, model.atoms, 3, 3))
    return replace(model, decoder=decoder, exit_predictor=None)
