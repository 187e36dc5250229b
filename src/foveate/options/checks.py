"""Checks of single settings, with the messages that users get."""

from numbers import Integral, Real
from typing import Any

from foveate.errors import OptionError

Colour = tuple[int, int, int]


def parse_colour(colour: Any, complaint: str = "") -> Colour:
    from PIL.ImageColor import getrgb

    try:
        parts: Any = getrgb(colour) if isinstance(colour, str) else colour
        red, green, blue = parts
        if all(isinstance(part, Integral) and 0 <= int(part) <= 255 for part in (red, green, blue)):
            return int(red), int(green), int(blue)
    except (ValueError, TypeError):
        pass
    raise OptionError(f"{complaint} (such as white or #336699), not {_shown(colour)}")


def check_number(
    name: str, value: Any, kind: Any, low: float, high: float, instead: str | None = ""
) -> None:
    """`instead` is a word, or None, that may stand for the number."""
    waived = instead != "" and isinstance(value, str | None) and value == instead
    if not (waived or (isinstance(value, kind) and low <= value <= high)):
        number = f"{instead} or " * bool(instead) + (
            "a whole number" if kind is Integral else "a number"
        )
        raise OptionError(
            f"{name} must be {number} from {round(low, 3):,} to {high:,}, not {_shown(value)}"
        )


def parse_numbers(name: str, value: Any, form: str) -> tuple[int, ...]:
    """Whole pixels, from numbers or from text. `form` is such as `X,Y` or `WxH`."""
    separator = "," if "," in form else "x"
    parts = value.lower().split(separator) if isinstance(value, str) else value
    try:
        numbers = [float(part) for part in parts if isinstance(part, str | Real)]
        if len(numbers) == len(parts) == len(form.split(separator)) and min(numbers) >= 0:
            return tuple(map(int, numbers))
    except (ValueError, TypeError, OverflowError):
        pass
    raise OptionError(f"{name} must be {form} in pixels, not {_shown(value)}")


def parse_points(name: str, value: Any) -> tuple[tuple[int, ...], ...]:
    """One point, several or none."""
    if value is None:
        return ()
    listed = hasattr(value, "__iter__") and not isinstance(value, str)
    several = listed and not any(isinstance(part, Real) for part in value)
    return tuple(parse_numbers(name, point, "X,Y") for point in (value if several else [value]))


def check_choice(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    if not (isinstance(value, str | int | float) and value in choices):
        listed = ", ".join(map(str, choices[:-1]))
        raise OptionError(f"{name} must be {listed} or {choices[-1]}, not {_shown(value)}")


def _shown(value: Any) -> str:
    """On one line, even if it is a whole picture."""
    text = repr(value)
    return text if len(text) < 80 and "\n" not in text else f"that {type(value).__name__}"
