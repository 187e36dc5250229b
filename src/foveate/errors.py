"""The exceptions whose messages are written for users."""


class FoveateError(Exception):
    """Something that the user can put right. The message is one line that names the cause."""


class OptionError(FoveateError, ValueError):
    """A setting is out of range, or contradicts another."""


class PictureError(FoveateError, ValueError):
    """A picture or mask cannot be read or used."""


class ModelError(FoveateError, ValueError):
    """A model file cannot be read or used."""


class OutputError(FoveateError):
    """A result cannot be written where or how it was asked for."""
