"""Listing the pictures among some files and folders."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from foveate.batch.tasks import Outcome, Status
from foveate.io.formats import ADVICE_BY_SUFFIX, PICTURE_SUFFIXES, VIDEO_MUXERS

_SYSTEM_NAMES = {"desktop.ini", "thumbs.db", "__macosx", "@eadir", "$recycle.bin"}


@dataclass
class Group:
    """Pictures in one folder, and the folder that their results go to."""

    folder: str
    results: str
    names: list[str] = field(default_factory=list)


def find(
    paths: Sequence[str], out: str | None, *, recursive: bool, videos: bool = False
) -> Iterator[Group | Outcome]:
    """One folder is mirrored as `out`, and each of several as a folder of its name within it."""
    named: dict[str, Group] = {}
    folders = {os.path.realpath(path): path for path in paths if os.path.isdir(path)}
    for path in paths:
        if not os.path.isdir(path):
            folder, name = os.path.split(path)
            named.setdefault(folder, Group(folder, folder if out is None else out)).names.append(
                name
            )
    for real, path in folders.items():
        mirror = (
            out if out is None or len(folders) == 1 else os.path.join(out, os.path.basename(real))
        )
        yield from _walk(
            path,
            path if mirror is None else mirror,
            out and os.path.realpath(out),
            recursive,
            videos,
        )
    yield from named.values()


def pictures_in(path: str, *, recursive: bool = False) -> list[str]:
    """The pictures in a folder, or the file itself."""
    groups = [
        found for found in find([path], None, recursive=recursive) if isinstance(found, Group)
    ]
    return [os.path.join(group.folder, name) for group in groups for name in group.names]


def _walk(
    folder: str, results: str, out: str | None, recursive: bool, videos: bool
) -> Iterator[Group | Outcome]:
    group = Group(folder, results)
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        yield Outcome(folder, Status.FAILED, message=f"cannot be listed ({error.strerror})")
        return
    inner = []
    for entry in entries:
        suffix = os.path.splitext(entry.name)[1].lower()
        if entry.name.startswith(".") or entry.name.lower() in _SYSTEM_NAMES:
            continue
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
            if os.path.realpath(entry) == out:
                continue
            if recursive and not entry.is_symlink():
                inner.append(entry)
            else:
                why = (
                    "is a link to a folder; name it to include it"
                    if recursive
                    else "is a folder; use --recursive to include it"
                )
                yield Outcome(entry.path, Status.SKIPPED, message=why)
        elif suffix in PICTURE_SUFFIXES or (videos and suffix in VIDEO_MUXERS):
            group.names.append(entry.name)
        elif suffix in VIDEO_MUXERS:
            yield Outcome(
                entry.path, Status.SKIPPED, message="is a video; use --videos to include it"
            )
        else:
            yield Outcome(
                entry.path,
                Status.SKIPPED,
                message=ADVICE_BY_SUFFIX.get(suffix, "is not named as a picture"),
            )
    if group.names:
        yield group
    for entry in inner:
        yield from _walk(entry.path, os.path.join(results, entry.name), out, recursive, videos)
