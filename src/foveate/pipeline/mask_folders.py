"""Matching pictures with their masks, or trimaps, by name."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from foveate.errors import PictureError
from foveate.io.atomic import Stamp, folded
from foveate.io.formats import PICTURE_SUFFIXES
from foveate.options.effect import EFFECTS
from foveate.pipeline.resolve import ResolvedOptions

ENDINGS = {"mask": ("_mask", "_matte", "_cutout"), "trimap": ("_trimap",)}
COMPANIONS = ("mask", "matte", "cutout", "trimap", *EFFECTS)


def mask_for(picture: Path, folder: Path, role: str = "mask") -> Path:
    """The file with the picture's name, with or without its suffix, and maybe an ending.

    If `folder` mirrors the folders that the picture is in, only that mirror is searched. In the
    picture's own folder, an ending is needed.
    """
    parts = Path(os.path.abspath(picture)).parent.parts[1:]
    mirrors = (folder.joinpath(*parts[start:]) for start in range(len(parts)))
    folder = next((mirror for mirror in mirrors if os.path.isdir(mirror)), folder)
    by_stem, own = (
        _pictures_by_stem(folder, Stamp.of(folder)),
        folder.resolve() == picture.parent.resolve(),
    )
    endings = ENDINGS[role] if own else ("", *ENDINGS[role])
    for stem in (name + ending for name in (picture.name, picture.stem) for ending in endings):
        found = [folder / name for name in by_stem.get(folded(stem), [])]
        if len(found) > 1:
            raise PictureError(f"could have {found[0]} or {found[1]} as its {role}; keep only one")
        if found:
            return found[0]
    raise PictureError(f"has no {role} in {folder}; name one {picture.stem}{endings[0]}.png")


def masks_for(picture: Path, options: ResolvedOptions) -> dict[str, Path]:
    """The picture's own mask or trimap, if the options have a folder of them."""
    folders = options.mask_folders.items()
    return {role: mask_for(picture, Path(folder), role) for role, folder in folders}


def with_masks_for(picture: Path, options: ResolvedOptions) -> ResolvedOptions:
    return options.with_files(masks_for(picture, options))


def without_companions(paths: Sequence[Path]) -> list[Path]:
    """Less any such as `photo_mask.png` or `photo_emboss.jpg` that lies beside its `photo`."""
    names = {(path.parent, name) for path in paths for name in (path.stem, path.name)}
    return [
        path
        for path in paths
        for stem, _, ending in [path.stem.rpartition("_")]
        if not (ending in COMPANIONS and (path.parent, stem) in names)
    ]


@lru_cache(maxsize=16)
def _pictures_by_stem(folder: Path, _: Stamp | None) -> dict[str, list[str]]:
    """Listed once for a whole batch, and again when the folder's stamp changes."""
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise PictureError(f"the folder {folder} cannot be listed ({error.strerror})") from error
    by_stem = defaultdict(list)
    for name in names:
        stem, suffix = os.path.splitext(name)
        if suffix.lower() in PICTURE_SUFFIXES:
            by_stem[folded(stem)].append(name)
    return by_stem
