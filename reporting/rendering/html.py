"""A document as one HTML file that needs nothing else."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from cohortwise.reporting.document import SYNTHETIC_MARK, Document, anchor_of
from cohortwise.reporting.inline import Links
from cohortwise.reporting.rendering.pictures import Picture

TEMPLATES = Environment(
    loader=PackageLoader("cohortwise.reporting"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def write_html(document: Document, pictures: Mapping[str, Picture], file: Path) -> None:
    page = TEMPLATES.get_template("report.html").render(
        document=document,
        links=Links(document),
        anchor_of=anchor_of,
        pictures=pictures,
        synthetic_mark=SYNTHETIC_MARK,
        kind_of=lambda block: type(block).__name__,
        base64=lambda data: b64encode(data).decode("ascii"),
    )
    file.write_text(page, encoding="utf-8")
