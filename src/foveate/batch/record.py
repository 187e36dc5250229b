"""The hidden record in an output folder, which ties each result to its input and settings.

It is JSON lines, and only ever appended to. An entry is written before its result takes its name,
so a kill at any moment leaves no result of ours unrecorded.
"""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from foveate.errors import OptionError
from foveate.io.atomic import writing_to
from foveate.models.file import BUNDLED, model_digest
from foveate.options.output import Output
from foveate.pipeline.resolve import ResolvedOptions

RECORD_NAME = ".foveate-record.jsonl"


class Entry(NamedTuple):
    """Stamps (size and time) say quickly that nothing has changed; digests settle any doubt."""

    result: str
    source: str  # relative to the record, so that the two folders can move together
    settings: str
    source_stamp: list[int]
    source_digest: str
    result_stamp: list[int]
    result_digest: str


def read_record(folder: str, result: str | None = None) -> dict[str, list[Entry]]:
    """Every entry, by the name of its result. Naming one `result` skips most of the rest."""
    entries: dict[str, list[Entry]] = {}
    wanted = json.dumps(result).encode() if result else b""
    with suppress(OSError), open(os.path.join(folder, RECORD_NAME), "rb") as file:
        for line in (line for line in file if wanted in line):
            with suppress(ValueError, TypeError, KeyError):  # a line that a kill cut short
                stored = json.loads(line)
                entry = Entry(*(stored[name] for name in Entry._fields))
                entries.setdefault(entry.result, []).append(entry)
    return entries


def append_to_record(folder: str, entry: Entry) -> None:
    path = os.path.join(folder, RECORD_NAME)
    with writing_to(path), open(path, "a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        torn = file.read(1) not in (b"", b"\n")
        file.write(b"\n" * torn + json.dumps(entry._asdict()).encode() + b"\n")


def digest(path: str | Path) -> str:
    with open(path, "rb") as file:
        return contents_digest(file)


def contents_digest(file: Any) -> str:
    """Of an open file, from its start."""
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def settings_digest(options: ResolvedOptions, output: Output) -> str:
    """Of the settings and the models that bear on a result."""
    chosen = {
        name: value
        for name, value in (vars(options) | vars(output)).items()
        if name not in ("threads", "device", "limits", "overwrite")
    }
    chosen["scale"] = options.factor
    chosen["model"] = options.upscalers("faithful").digest
    chosen["estimates"] = [
        digest(BUNDLED / f"{name}.safetensors") for name in ("estimator", "classifier")
    ]
    if isinstance(options.subject, tuple):
        chosen["subject"] = list(map(model_digest, options.subject))
    elif options.subject:
        chosen["subject"] = digest(BUNDLED / "head.safetensors")
    if options.effect:
        chosen["effect"] = vars(options.effect) | {"onto": None}
    for name, path in options.files.items():
        try:  # a folder's masks count for their own pictures alone
            chosen[name] = "folder" if name in options.mask_folders else digest(path)
        except OSError as error:
            what = f"the picture {path}" if name == "onto" else f"the {name} {path}"
            raise OptionError(f"{what} cannot be read ({error.strerror})") from error
    return hashlib.sha256(json.dumps(chosen, sort_keys=True).encode()).hexdigest()[:16]
