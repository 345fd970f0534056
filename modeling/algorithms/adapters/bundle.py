"""Several fits in one file."""

import io
import json
from collections.abc import Sequence
from typing import Any
from zipfile import ZipFile, ZipInfo

_ABOUT = "about.json"


def bundled(about: Any, parts: Sequence[bytes]) -> bytes:
    with ZipFile(stored := io.BytesIO(), "w") as archive:
        archive.writestr(ZipInfo(_ABOUT), json.dumps(about))
        for number, part in enumerate(parts):
            archive.writestr(ZipInfo(f"part_{number + 1}"), part)
    return stored.getvalue()


def unbundled(stored: bytes) -> tuple[Any, list[bytes]]:
    with ZipFile(io.BytesIO(stored)) as archive:
        about, *parts = map(archive.read, archive.namelist())
    return json.loads(about), parts
