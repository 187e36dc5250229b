"""One module a format, each with `read(origin, limits) -> Picture`, imported when it is needed."""
