"""What an ONNX model needs, which is found by trying it on a test picture."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from foveate.errors import ModelError, naming
from foveate.image.geometry import Size
from foveate.image.resampling import BICUBIC, blurred, resize
from foveate.upscalers.onnx.runtime import Session, has_bfloat16, session

MULTIPLES = (1, 2, 3, 4, 6, 7, 8, 12, 16, 32, 64)
MOST_SCALE = 16
LEAST_HALO, MOST_HALO = 8, 32
SEAM_ERROR = 1 / 255  # RMS, along a cut; the cross-fade between tiles then hides it
BFLOAT16_ERROR = 10 ** (-50 / 20)  # RMS
_LEAST_SIDE, _TRIAL_SIDE = 16, 64


@dataclass(frozen=True, eq=False)
class OnnxModel:
    path: str
    digest: str
    channels: int
    fixed: Size | None  # the one size that it takes, if it takes no other
    multiple: int = 1  # of which the sides must be
    scale: int = 1
    halo: int = LEAST_HALO  # how many pixels of context a tile needs on each side
    precision: str = "f32"  # for 8-bit pictures

    def run(self, picture: np.ndarray, *, deep: bool = False, often: bool = False) -> np.ndarray:
        """Float [height, width, its channels] of any size up to `fixed`, mirrored out to fit.

        A size that comes `often` is worth compiling the network for.
        """
        size = Size.of(picture)
        least = Size(*(max(side, _LEAST_SIDE) for side in size))
        fit = self.fixed or least.rectangle.cells(self.multiple).size.times(self.multiple)
        spare = (0, fit.height - size.height), (0, fit.width - size.width), (0, 0)
        network = session(
            self.path, self.digest, "f32" if deep else self.precision, fit if often else None
        )
        try:
            result = network.run(np.pad(picture, spare, "symmetric"))
        except RuntimeError as error:
            raise ModelError(f"{self.path}: fails on a tile of {fit} pixels") from error
        if not np.isfinite(result).all():
            raise ModelError(f"{self.path}: gives values that are not finite; export it in float32")
        return result[size.times(self.scale).rectangle.slices]


def load_onnx(file: str | os.PathLike[str]) -> OnnxModel:
    path = Path(file).resolve()
    with naming(file):
        if not path.is_file():
            raise ModelError("no such model file")
        digest = _digest(path)
        network = session(str(path), digest, "f32", None)
        model = _with_shape(OnnxModel(str(path), digest, 3, None), network)
    trial = _test_picture(model.fixed or Size(2 * _TRIAL_SIDE, _TRIAL_SIDE), model.channels)
    result = model.run(trial)
    if not _rms(resize(result, Size.of(trial)) - trial) < 0.15:
        raise ModelError(f"{file}: does not enlarge an RGB or grey picture whose values are 0 to 1")
    model = replace(model, halo=_halo(model, trial, result))
    if has_bfloat16():
        with suppress(ModelError):
            quick = replace(model, precision="bf16")
            return quick if _rms(quick.run(trial) - result) < BFLOAT16_ERROR else model
    return model


def _digest(path: Path) -> str:
    """With the file beside it in which PyTorch's exporter leaves the weights, if there is one."""
    digest = hashlib.sha256()
    for part in filter(Path.is_file, (path, path.with_name(f"{path.name}.data"))):
        with part.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _with_shape(model: OnnxModel, network: Session) -> OnnxModel:
    """With its channels, its scale, and the sizes that it takes."""
    shape = network.shape
    if (
        len(shape) != 4
        or shape[0] > 1
        or shape[1] not in (0, 1, 3)
        or (shape[2] > 0) != (shape[3] > 0)
    ):
        shown = ", ".join(str(side or "any") for side in shape)
        raise ModelError(f"takes [{shown}]; export it to take [1, 3 or 1, height, width]")
    channels, fixed = shape[1] or 3, Size(shape[3], shape[2]) if shape[2] else None
    if fixed and min(fixed) < 4 * LEAST_HALO:
        raise ModelError(
            f"takes only {fixed} pixels; export it for {4 * LEAST_HALO} or more a side"
        )
    for multiple in MULTIPLES:  # an odd number of which is no multiple of the next
        size = fixed or Size(*((side // multiple | 1) * multiple for side in (37, 47)))
        with suppress(RuntimeError):
            result = network.run(_test_picture(size, channels))
            scale = len(result) // size.height
            if result.shape == (*size.times(scale)[::-1], channels) and 1 <= scale <= MOST_SCALE:
                return replace(
                    model, channels=channels, fixed=fixed, multiple=multiple, scale=scale
                )
    raise ModelError(
        f"does not enlarge a picture by a whole factor from 1 to {MOST_SCALE}; use one that does"
    )


def _halo(model: OnnxModel, trial: np.ndarray, whole: np.ndarray) -> int:
    """From how far into a tile a cut still changes the result."""
    most = min(MOST_HALO, min(model.fixed) // 4) if model.fixed else MOST_HALO
    cut = max(trial.shape[1] // 2 // model.multiple, 1) * model.multiple
    beyond = model.run(trial[:, cut:])
    errors = np.square(beyond - whole[:, cut * model.scale :]).mean((0, 2))[: most * model.scale]
    reach = np.flatnonzero(errors > SEAM_ERROR**2).max(initial=0) // model.scale
    return int(np.clip(reach + reach % 2 + 2, LEAST_HALO, most // 2 * 2))


def _test_picture(size: Size, channels: int) -> np.ndarray:
    """Blobs with sharp edges and a little grain, as a photograph has."""
    random = np.random.default_rng(0)
    coarse = random.random((size.height // 12 + 2, size.width // 12 + 2, channels), np.float32)
    smooth = resize(coarse, size, BICUBIC)
    grain = random.normal(0, 0.015, smooth.shape[:2]).astype(np.float32)[..., None]
    return blurred(0.15 + 0.4 * smooth + 0.3 * (smooth[..., :1] > 0.5) + grain, 0.5)


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
