"""`foveate serve`."""

import gc
import logging
import signal
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

from click import IntRange, command, echo, option

from foveate.cli.console import say
from foveate.cli.output_flags import limit_flags
from foveate.io.limits import Limits


@command
@option(
    "--port",
    type=IntRange(0, 65535),
    default=8642,
    metavar="N",
    help="0 takes any free port.  [default: 8642]",
)
@option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Any but a loopback address needs a token.",
)
@option(
    "--token",
    envvar="FOVEATE_TOKEN",
    metavar="TEXT",
    help="A secret that clients must show. FOVEATE_TOKEN keeps it out of the process list.",
)
@option("--no-browser", is_flag=True, help="Only print the page's address.")
@option("--model", type=Path, metavar="FILE", help="A model to offer beside the bundled styles.")
@limit_flags
def serve(
    port: int, host: str, token: str | None, no_browser: bool, model: Path | None, **limits: Any
) -> None:
    """Open a page on this machine: compare, correct the subject, and save."""
    from foveate.web import server
    from foveate.web.bounds import Bounds

    def ready(address: str) -> None:
        echo(address)
        say("Foveate is serving that page; Ctrl+C stops it.")
        if not (no_browser or token):  # a browser's arguments would show the token to all users
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    gc.freeze()
    gc.set_threshold(700)  # the command's own is for short runs; a server has garbage to collect
    logging.getLogger("uvicorn.error").addHandler(logging.StreamHandler())
    if hasattr(signal, "SIGHUP"):  # closing the terminal clears the temporary files too
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with suppress(KeyboardInterrupt):
        server.serve(host, port, token, Bounds(limits=Limits(**limits)), ready, model)
