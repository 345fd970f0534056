"""Reading what a study shares, as someone who was sent it could."""

import csv
import re
import zipfile
import zlib

from PIL import Image


def pdf_streams(file):
    """What the pages draw, and every other stream that is not a picture or a font."""
    found = re.findall(
        rb"obj\s*(<<(?:(?!endobj).)*?>>)\s*stream\n(.*?)\nendstream", file.read_bytes(), re.S
    )
    plain = [data for about, data in found if b"/Image" not in about and b"/Length1" not in about]
    return [zlib.decompress(data) for data in plain]


def text_of(file):
    if file.suffix == ".docx":
        with zipfile.ZipFile(file) as archive:
            parts = [archive.read(name) for name in archive.namelist() if "xml" in name]
    elif file.suffix == ".pdf":
        # A word is written in pieces, with the spacing between them.
        parts = [re.sub(rb"\0|\)[-\d.\s]*\(", b"", stream) for stream in pdf_streams(file)]
    elif file.suffix == ".png":
        parts = re.findall(rb"[ti]EXt.{1,200}|[ti]TXt.{1,200}", file.read_bytes(), re.S)
    elif file.suffix == ".tiff":
        with Image.open(file) as image:
            parts = [repr(dict(image.tag_v2)).encode()]
    else:
        parts = [re.sub(rb"base64,\s*[\w+/=]+", b"", file.read_bytes())]
    return b"\n".join(parts).decode("utf-8", "replace")


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as opened:
        return list(csv.reader(opened))


def entries(value):
    if isinstance(value, dict):
        yield from value.items()
    for child in value.values() if isinstance(value, dict) else value:
        if isinstance(child, dict | list):
            yield from entries(child)
