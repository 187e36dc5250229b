"""Finding the subject that the options name."""

from foveate.compute.workers import Workers
from foveate.image.layers import Layer
from foveate.pipeline.resolve import ResolvedOptions
from foveate.segmentation.subject import Subject, Thumbnail, find_in


def segment(source: Layer, options: ResolvedOptions, profile: bytes | None) -> Subject | None:
    """None if they name none. What is found may be empty."""
    if options.subject is None or isinstance(options.subject, Subject):
        return options.subject
    thumbnail = Thumbnail.of(source, profile, Workers(options.cores))
    return find_in(thumbnail, options.subject, **options.separation)
