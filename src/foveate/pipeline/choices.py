"""From what a user names, to the models that are meant. Importing this loads NumPy."""

import os
from typing import Any

from foveate.errors import OptionError
from foveate.models import UnrolledModel, read_model
from foveate.models.classes import CLASSES, ClassModel, bundled_class
from foveate.models.dictionaries import DictionaryModel
from foveate.pictures.formats import PICTURE_SUFFIXES


def chosen_model(model: Any) -> Any:
    if isinstance(model, str | os.PathLike):
        return read_model(model, UnrolledModel, DictionaryModel)
    if not isinstance(model, UnrolledModel | DictionaryModel):
        raise OptionError(f"model must be an upscaler or its file, not {type(model).__name__}")
    return model


def chosen_subject(subject: Any) -> Any:
    """`auto`, a subject that is already found, or a tuple of class models."""
    from foveate.pipeline.subjects import Subject

    several = tuple(subject) if isinstance(subject, tuple | list) else (subject,)
    first = several[0] if len(several) == 1 else None
    if isinstance(first, Subject) or (isinstance(first, str) and first == "auto"):
        return first
    classes = tuple(map(_chosen_class, several))
    if len({model.solver for model in classes}) != 1:
        raise OptionError("give one or more classes that were all learnt with the same --solver")
    return classes


def _chosen_class(name: Any) -> ClassModel:
    if isinstance(name, ClassModel):
        return name
    if isinstance(name, str) and name.lower() in CLASSES:
        return bundled_class(name.lower())
    if isinstance(name, str | os.PathLike) and os.path.exists(name):
        if os.path.splitext(name)[1].lower() in PICTURE_SUFFIXES:
            raise OptionError(f"{name} is a picture, not a class; give it as the mask instead")
        return read_model(name, ClassModel)
    shown = repr(os.fspath(name)) if isinstance(name, str | os.PathLike) else type(name).__name__
    raise OptionError(
        f"subject must be auto by itself, {', '.join(CLASSES)}, "
        f"or a file from `foveate learn subject`, not {shown}"
    )
