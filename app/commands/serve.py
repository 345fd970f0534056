"""The serve command: the calculator's page with a saved model behind it, on loopback."""

import socket
from importlib.util import find_spec
from pathlib import Path

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.progress import say
from cohortwise.modeling.prediction.saving.folder import load_model


def serve(model: str | Path, *, port: int = 8501) -> None:
    """Serve the calculator until it is interrupted.

    Args:
        model: A folder `model/` or `model_to_send/`, or the output folder that holds one.
        port: The port, on this computer alone.
    """
    if not (find_spec("flask") and find_spec("waitress")):
        raise CohortwiseError(
            "serve needs Flask and Waitress. Install cohortwise with its serve extra, or run: "
            "pip install flask waitress"
        )
    from waitress.server import create_server

    from cohortwise.reporting.calculator.server import LOOPBACK, MOST_BYTES, calculator_app

    saved = load_model(Path(model).expanduser())
    app = calculator_app(saved)
    try:
        listening = socket.create_server((LOOPBACK, port or -1))
    except (OSError, OverflowError):
        raise CohortwiseError(
            f"Port {port} is in use or not allowed. Choose another with --port, such as 8502."
        ) from None
    with listening:
        server = create_server(app, sockets=[listening], max_request_body_size=MOST_BYTES)
        say(f"The calculator is at http://{LOOPBACK}:{port}. Press Ctrl-C to stop it.")
        server.run()
