"""The `foveate` command: arguments, progress and messages. Heavy imports wait until they are used."""

import gc
import logging
import signal
import sys
from typing import Annotated

import typer

from foveate.cli.console import ExitStatus, Handler, say
from foveate.cli.evaluate import evaluate
from foveate.cli.upscale import upscale
from foveate.errors import FoveateError, OptionError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (upscale, evaluate):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"foveate {version('foveate')}")
        raise typer.Exit


@app.callback()
def _foveate(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A fast, faithful photo upscaler that spends its work where people look."""


def main() -> None:
    # Importing numba makes a great many objects that live for ever; looking them over is wasted.
    gc.set_threshold(200_000)
    logging.getLogger("foveate").addHandler(Handler())
    logging.getLogger().addHandler(logging.NullHandler())  # codecs' remarks are not for users
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleared away
    try:
        app(prog_name="foveate")
    except FoveateError as error:
        say(f"foveate: {error}")
        sys.exit(ExitStatus.USAGE if isinstance(error, OptionError) else ExitStatus.FAILED)
    except MemoryError:
        say("foveate: out of memory")
        sys.exit(ExitStatus.FAILED)
    finally:
        gc.freeze()
