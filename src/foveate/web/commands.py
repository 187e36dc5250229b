"""The command line that does what the page's settings do."""

import shlex
from typing import Any

from foveate.web.names import UNSHOWABLE


def command_line(name: str, given: dict[str, Any], files: dict[str, str]) -> str:
    """For a POSIX shell in the picture's folder. `files` may name `onto`, `model` and `mask`."""
    given = given | {flag: _as_path(file) for flag, file in files.items()}
    words = ["foveate", *(["effect", given.pop("effect")] if "effect" in given else ["upscale"])]
    words.append(_as_path(name))
    if "mask" in given:
        given = {flag: value for flag, value in given.items() if flag not in ("subject", "box")}
    for flag, value in given.items():
        values = [] if value is True else value if isinstance(value, tuple) else [value]
        words += [f"--{flag.replace('_', '-')}", *map(_as_word, values)]
    return " ".join(map(_quoted, words))


def _as_word(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _as_path(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


def _quoted(word: str) -> str:
    """Characters that cannot be shown, or safely pasted, are spelt out for `printf`."""
    if not UNSHOWABLE.search(word):
        return shlex.quote(word)
    spelt = UNSHOWABLE.sub(
        lambda found: "".join(f"\\{byte:03o}" for byte in found[0].encode(errors="replace")),
        word.replace("\\", "\\\\").replace("%", "%%"),
    )
    return f'"$(printf {shlex.quote(spelt)})"'
