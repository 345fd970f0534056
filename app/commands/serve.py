"""The serve command: a Streamlit calculator for a saved model, on loopback."""

import socket
import subprocess
import sys
from contextlib import suppress
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.progress import say
from cohortwise.modeling.prediction.saving.folder import load_model

_PACKAGE = "cohortwise.reporting.calculator"
_LOOPBACK = "127.0.0.1"
# On the command line, where they outrank the user's own Streamlit settings.
_SETTINGS = {
    "server.address": _LOOPBACK,
    "browser.serverAddress": _LOOPBACK,
    "browser.gatherUsageStats": "false",
    "server.headless": "true",
    "server.fileWatcherType": "none",
    "server.enableCORS": "true",
    "server.enableXsrfProtection": "true",
    "server.enableStaticServing": "false",
    "client.toolbarMode": "minimal",
    "logger.hideWelcomeMessage": "true",
    "theme.primaryColor": "#0072B2",
}


def serve(model: str | Path, *, port: int = 8501) -> None:
    """Serve the calculator until it is interrupted.

    Args:
        model: A folder `model/` or `model_to_send/`, or the output folder that holds one.
        port: The port, on this computer alone.
    """
    if find_spec("streamlit") is None:
        raise CohortwiseError(
            "serve needs Streamlit. Install cohortwise with its serve extra, or run: "
            "pip install streamlit"
        )
    folder = Path(model).expanduser()
    load_model(folder)
    _check_port(port)
    script = files(_PACKAGE) / "streamlit_app.py"
    options = [f"--{name}={value}" for name, value in (_SETTINGS | {"server.port": port}).items()]
    options += [f"--server.allowedHosts={host}" for host in (_LOOPBACK, "localhost")]
    command = [sys.executable, "-P", "-m", f"{_PACKAGE}.launcher", "run", *options, str(script)]
    say(f"The calculator is starting at http://{_LOOPBACK}:{port}. Press Ctrl-C to stop it.")
    with subprocess.Popen([*command, "--", str(folder.resolve())]) as server:
        try:
            with suppress(KeyboardInterrupt):
                if server.wait():
                    raise CohortwiseError("Streamlit stopped. Its own message is above.")
        finally:
            server.terminate()


def _check_port(port: int) -> None:
    try:
        socket.create_server((_LOOPBACK, port or -1)).close()
    except (OSError, OverflowError):
        raise CohortwiseError(
            f"Port {port} is in use or not allowed. Choose another with --port, such as 8502."
        ) from None
