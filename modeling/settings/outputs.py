"""The settings of what a study shows. None of them changes a result."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from cohortwise.modeling.settings.section import Section, plain_word

FigureFormat = Literal["png", "pdf", "svg", "tiff"]
Millimetres = Annotated[float, Field(ge=60, le=200)]


class OneFigure(Section):
    """A list has an entry for each panel, in reading order. One entry alone is for every panel."""

    title: Annotated[str, Field(max_length=200)] = ""
    panel_titles: tuple[str, ...] = ()
    x_axis: tuple[str, ...] = ()
    y_axis: tuple[str, ...] = ()
    width_mm: Millimetres | None = None


class FigureSettings(Section):
    """With no `width_mm`, each figure has its own. `each` goes by the name of a figure's file."""

    formats: Annotated[tuple[FigureFormat, ...], Field(min_length=1)] = (
        "png",
        "pdf",
        "svg",
        "tiff",
    )
    width_mm: Millimetres | None = None
    dpi: Annotated[int, Field(ge=72, le=1200)] = 300
    each: dict[str, OneFigure] = Field(default_factory=dict)

    @field_validator("each")
    @classmethod
    def _plain_names(cls, each: dict[str, OneFigure]) -> dict[str, OneFigure]:
        return {plain_word(name): own for name, own in each.items()}


class CalculatorSettings(Section):
    """The calculator says: for `patients`, this is the risk of the outcome, predicted `moment`."""

    patients: str = ""
    moment: str = ""
