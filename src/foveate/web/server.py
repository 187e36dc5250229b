"""Listening on a socket."""

import re
import socket
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from foveate.errors import FoveateError, OptionError
from foveate.options import Options
from foveate.pipeline.stages import warm_up
from foveate.web.app import make_app
from foveate.web.bounds import Bounds
from foveate.web.guards import is_loopback
from foveate.web.settings import OwnModel

SHORTEST_TOKEN = 16
MOST_CONNECTIONS = 512


def serve(
    host: str,
    port: int,
    token: str | None,
    bounds: Bounds,
    ready: Callable[[str], None],
    model: Path | None = None,
) -> None:
    """Answer until interrupted. `ready` is told the page's address once it can be opened."""
    _check_token(host, token)
    own_model = OwnModel.of(model) if model else None
    with _listening(host, port) as listener, TemporaryDirectory(prefix="foveate-") as folder:
        app = make_app(
            Path(folder), bounds, model=own_model, token=token, shared=not is_loopback(host)
        )
        app.state.stores.views.add(lambda _: warm_up(Options(1.5)))
        config = uvicorn.Config(
            app,
            ws="none",
            log_config=None,
            access_log=False,  # it would hold file names and the token
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MOST_CONNECTIONS,
            timeout_graceful_shutdown=1,
        )
        ready(_address(host, listener.getsockname()[1], token))
        uvicorn.Server(config).run([listener])


def _check_token(host: str, token: str | None) -> None:
    if token is None and not is_loopback(host):
        raise OptionError(
            f"other machines could reach {host or 'every address'}, so it needs a token; "
            "set FOVEATE_TOKEN to a long random text"
        )
    if token is not None and not re.fullmatch(rf"[A-Za-z0-9_-]{{{SHORTEST_TOKEN},}}", token):
        raise OptionError(f"a token is at least {SHORTEST_TOKEN} letters, digits, - or _")


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise FoveateError(
            f"cannot listen on {host}, port {port} ({cause}); --port 0 takes any free port"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def _address(host: str, port: int, token: str | None) -> str:
    name = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    name = f"[{name}]" if ":" in name else name
    return f"http://{name}:{port}/" + (f"?token={token}" if token else "")
