"""The forms in which a caller may give a picture, a model or a subject. Only for type checkers."""

import os
from collections.abc import Sequence
from typing import BinaryIO, Protocol

import numpy as np
from PIL import Image

from foveate.models.classes import ClassModel


class LoadedModel(Protocol):
    @property
    def scale(self) -> int: ...


class FoundSubject(Protocol):
    @property
    def probability(self) -> np.ndarray: ...


FilePath = str | os.PathLike[str]
FileSource = FilePath | bytes | BinaryIO
PictureSource = FileSource | np.ndarray | Image.Image
ModelSource = FilePath | LoadedModel
SubjectSource = FilePath | ClassModel | Sequence[FilePath | ClassModel] | FoundSubject
