"""Files from the Hugging Face hub, which are downloaded once and checked against their hashes."""

import hashlib
import logging
import time
from functools import lru_cache
from pathlib import Path

from foveate.errors import ModelError
from foveate.io.atomic import Stamp

PATIENCE = 10  # seconds for the hub's first answer
PAUSES = (1, 2, 4)  # seconds before each further attempt

log = logging.getLogger(__name__)


def hub_file(repository: str, file: str, revision: str, sha256: str) -> Path:
    """From the cache, or else the hub. `revision` is a commit. A bad copy is downloaded again."""
    if path := cached_file(repository, file, revision):
        if _sha256(path, Stamp.of(path)) == sha256:
            return path
        log.warning("The downloaded copy of %s is damaged.", repository)
    try:
        return _downloaded(repository, file, revision, sha256)
    except Exception as error:  # of the hub, its HTTP client or the disk, which share no base
        raise ModelError(f"cannot download {repository} ({_cause(error)})") from error


def cached_file(repository: str, file: str, revision: str) -> Path | None:
    """Unchecked, and with no network call."""
    from huggingface_hub.constants import HF_HUB_CACHE

    # The cache's documented layout: the library's own look-up imports its whole HTTP client first.
    path = Path(HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "snapshots", revision)
    return path / file if (path / file).is_file() else None


@lru_cache
def _sha256(path: Path, stamp: Stamp | None) -> str:
    """Read once for each state of the file. An unreadable file matches no hash."""
    try:
        with path.open("rb") as contents:
            return hashlib.file_digest(contents, "sha256").hexdigest()
    except OSError:
        return ""


def _downloaded(repository: str, file: str, revision: str, sha256: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    pauses, size = list(PAUSES), None
    while True:
        try:
            if size is None:
                # With no network this fails at once, where the download would retry for long.
                url = hf_hub_url(repository, file, revision=revision)
                size = get_hf_file_metadata(url, timeout=PATIENCE).size or 0
                log.warning(
                    "Downloading %s (%.0f MB); later runs will not need to.", repository, size / 1e6
                )
            path = Path(hf_hub_download(repository, file, revision=revision, force_download=True))
            if _sha256(path, Stamp.of(path)) == sha256:
                return path
            path.resolve().unlink()
            path.unlink(missing_ok=True)
            raise ModelError("what arrived does not have the right SHA-256")
        except Exception as error:
            status = _status(error)
            passing = status in (408, 429) or status >= 500 if status else size is not None
            if not (passing and pauses) or getattr(error, "errno", None):
                raise
        time.sleep(pauses.pop(0))


def _status(error: BaseException | None) -> int:
    """Of the HTTP answer that caused it, or 0."""
    if error is None:
        return 0
    return getattr(getattr(error, "response", None), "status_code", 0) or _status(error.__cause__)


def _cause(error: Exception) -> str:
    if isinstance(error, ModelError):
        return str(error)
    if status := _status(error):
        return f"the server answered {status}"
    return getattr(error, "strerror", None) or type(error).__name__
