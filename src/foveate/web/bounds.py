"""How much the server takes on."""

from dataclasses import dataclass, field

from foveate.io.limits import Limits


@dataclass(frozen=True)
class Bounds:
    """Past the first, a request is refused. Full stores drop their oldest; full queues say wait."""

    upload_bytes: int = 256 << 20
    uploads_at_once: int = 8
    pictures: int = 500
    stored_bytes: int = 4 << 30  # of uploads, and again of finished results
    decoded_pictures: int = 3
    queued_views: int = 16
    queued_saves: int = 4
    results: int = 32
    limits: Limits = field(default_factory=Limits)
