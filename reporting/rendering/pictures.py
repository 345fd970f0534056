"""Draws a document's figures, each laid out once and saved as PNG and PDF."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import matplotlib.figure
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.layout_engine import ConstrainedLayoutEngine
from PIL import Image

from cohortwise.common.progress import progress
from cohortwise.modeling.execution.workers import in_parallel
from cohortwise.reporting.document import SYNTHETIC_MARK, Block, Figure, walk
from cohortwise.reporting.style import DPI, GREY, figure_style

_MARK_INCHES = 0.13
_NOTEBOOK_DPI = 110


@dataclass(frozen=True)
class Picture:
    """A drawn figure, which a notebook shows inline."""

    caption: str
    width: float
    height: float
    png: bytes = field(repr=False)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.png, {"width": round(self.width * _NOTEBOOK_DPI)}


def write_figures(blocks: Sequence[Block], folder: Path, synthetic: bool) -> dict[str, Picture]:
    figures = [block for block in walk(blocks) if isinstance(block, Figure)]
    folder.mkdir(exist_ok=True)
    pictures = {}
    with progress("Drawing figures", len(figures)) as advance:
        drawn = in_parallel(picture_of, ((each, synthetic, folder.resolve()) for each in figures))
        for figure, picture in zip(figures, drawn, strict=True):
            pictures[figure.name] = picture
            advance(1)
    return pictures


def picture_of(figure: Figure, synthetic: bool, folder: Path | None = None) -> Picture:
    """Draw the figure, and save its files in the folder if one is given."""
    height = figure.height + _MARK_INCHES * synthetic
    top = figure.height / height
    layout = ConstrainedLayoutEngine(rect=(0, 0, 1, top), wspace=0.04, hspace=0.04)
    with figure_style():
        drawing = matplotlib.figure.Figure((figure.width, height), dpi=DPI, layout=layout)
        canvas = FigureCanvasAgg(drawing)
        figure.draw(drawing)
        if synthetic:
            drawing.text(0.995, top, SYNTHETIC_MARK, ha="right", va="bottom", size=6.5, color=GREY)
        layout.execute(drawing)
        drawing.set_layout_engine(None)
        canvas.draw()  # type: ignore[no-untyped-call]
        pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
        png = BytesIO()
        Image.fromarray(pixels).convert("RGB").save(png, "PNG", dpi=(DPI, DPI), compress_level=3)
        if folder:
            drawing.savefig(folder / f"{figure.name}.pdf", metadata={"CreationDate": None})
            (folder / f"{figure.name}.png").write_bytes(png.getvalue())
    return Picture(figure.caption, figure.width, height, png.getvalue())
