"""The `foveate` command: arguments, progress and messages. Heavy imports wait until needed."""

import gc
import logging
import os
import signal
import sys

import click

from foveate.cli.console import ExitStatus, Handler, say
from foveate.cli.effect import effect
from foveate.cli.evaluate import evaluate
from foveate.cli.explain import explain
from foveate.cli.learn import learn
from foveate.cli.serve import serve
from foveate.cli.upscale import cutout, upscale
from foveate.errors import FoveateError, OptionError


@click.group(
    commands=[upscale, cutout, effect, explain, evaluate, learn, serve],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="foveate")
def command() -> None:
    """A fast, faithful photo upscaler that spends its work where people look."""


def main() -> None:
    # Importing numba makes a great many objects that live for ever; looking them over is wasted.
    gc.set_threshold(200_000)
    # OpenBLAS's idle threads would spin for the first tenth of a second, on the solver's cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    logging.getLogger("foveate").addHandler(Handler())
    logging.getLogger().addHandler(logging.NullHandler())  # codecs' remarks are not for users
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleared away
    status = _run()
    gc.freeze()
    sys.exit(status)


def _run() -> int:
    try:
        return command.main(prog_name="foveate", standalone_mode=False) or ExitStatus.DONE
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return ExitStatus.USAGE
    except click.UsageError as error:
        say(f"foveate: {error.format_message()}")
        return ExitStatus.USAGE
    except FoveateError as error:
        say(f"foveate: {error}")
        return ExitStatus.USAGE if isinstance(error, OptionError) else ExitStatus.FAILED
    except MemoryError:
        say("foveate: out of memory")
        return ExitStatus.FAILED
    except click.Abort:
        return ExitStatus.INTERRUPTED
