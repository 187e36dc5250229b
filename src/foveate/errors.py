"""The exceptions whose messages are written for users."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial


class FoveateError(Exception):
    """Something that the user can put right. The message is one line that names the cause."""


class OptionError(FoveateError, ValueError):
    """A setting is out of range, or contradicts another."""


class PictureError(FoveateError, ValueError):
    """A picture or mask cannot be read or used."""


class NoSubjectError(PictureError):
    """The picture holds no subject, or none of the class that was asked for."""


class ModelError(FoveateError, ValueError):
    """A model file cannot be read or used."""


class OutputError(FoveateError):
    """A result cannot be written where or how it was asked for."""


@contextmanager
def naming(what: object) -> Iterator[None]:
    """Begin the message of an error with the file that it is about."""
    try:
        yield
    except FoveateError as error:
        error.args = (f"{what}: {error}",)
        raise


@contextmanager
def needing_extra(extra: str, module: str, library: str, what: str) -> Iterator[None]:
    """Around an import that may need a module which only that extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        raise OptionError(
            f"{what} needs {library}; install Foveate with its `{extra}` extra"
        ) from None


needing_torch = partial(needing_extra, "train", "torch", "PyTorch")
