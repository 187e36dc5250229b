"""The command's entry point, and `python -m foveate`. Ctrl-C is quiet even while it loads."""

import sys

INTERRUPTED = 130


def main() -> None:
    try:
        from foveate import cli

        cli.main()
    except BaseException as error:
        if not _is_interruption(error):
            raise
        sys.exit(INTERRUPTED)


def _is_interruption(error: BaseException | None) -> bool:
    """Compiled modules turn Ctrl-C during their import into other errors."""
    return error is not None and (
        isinstance(error, KeyboardInterrupt)
        or _is_interruption(error.__cause__ or error.__context__)
    )


if __name__ == "__main__":
    main()
