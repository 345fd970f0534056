"""Where Windows, macOS and shared drives differ from Linux."""

import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from cohortwise.common.errors import CohortwiseError

PASSWORD_FILE = r"%APPDATA%\postgresql\pgpass.conf" if sys.platform == "win32" else "~/.pgpass"
_PAUSES = (0.05, 0.15, 0.5)  # seconds


def for_owner_only(path: Path) -> None:
    """Where the disk has such rights. exFAT and many network drives refuse to set any."""
    with suppress(OSError):
        path.chmod(0o700 if path.is_dir() else 0o600)


def renamed(path: Path, target: Path) -> Path:
    """A virus scanner or an indexer holds a new file open for a moment."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return path.rename(target)
        time.sleep(pause)
    return path.rename(target)


def require_openmp() -> None:
    """LightGBM's and XGBoost's wheels for macOS do not bring it with them."""
    if sys.platform == "darwin":
        try:
            import_module("lightgbm")
        except OSError:
            raise CohortwiseError(
                "The boosting libraries need OpenMP, which macOS does not have. Install it with: "
                "brew install libomp"
            ) from None
