"""File names from clients. They are only ever text: no file on this machine bears one."""

import re
from collections.abc import Iterable
from itertools import count
from pathlib import PurePosixPath
from urllib.parse import quote

from foveate.io.atomic import folded

LONGEST_NAME = 255
# Control codes, halves of characters, and the marks that reverse text to disguise a suffix.
UNSHOWABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def own_name(name: str) -> str:
    """What a POSIX shell in its folder calls the file."""
    last = name.rpartition("/")[2]
    return last if last.strip(". ") else "picture"


def shown_name(name: str) -> str:
    """For messages: without folders of either kind, or characters that cannot be shown."""
    return UNSHOWABLE.sub("_", own_name(name.replace("\\", "/")))


def plain_name(name: str) -> str:
    """For results. With no drive in it either, it stays put when a zip is unpacked."""
    return shown_name(name).replace(":", "_")


def unused_name(name: str, taken: Iterable[str]) -> str:
    """Names that many file systems do not tell apart count as the same."""
    path, used = PurePosixPath(name), set(map(folded, taken))
    names = (name if n == 1 else f"{path.stem} ({n}){path.suffix}" for n in count(1))
    return next(name for name in names if folded(name) not in used)


def attachment(name: str) -> dict[str, str]:
    """RFC 6266, with a plain name first for `curl -OJ`."""
    plain = re.sub(r"[^\w.() -]", "_", name, flags=re.ASCII)
    return {
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"
    }
