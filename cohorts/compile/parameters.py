"""What an extraction is asked for besides its cohort: windows and the values of parameters."""

import math
from collections.abc import Iterable, Mapping

from cohortwise.cohorts.compile.catalog import BUNDLED
from cohortwise.cohorts.compile.code_lists import TRUTHS, bundled_rows
from cohortwise.common.errors import CohortwiseError
from cohortwise.common.windows import Window, parse_window

Parameter = str | int | float | bool

_MOST_WINDOWS = 48


def parse_windows(given: Iterable[str | float], *, as_published: bool) -> list[Window]:
    by_name = {window.name: window for window in map(parse_window, given)}
    if not 0 < len(by_name) <= _MOST_WINDOWS:
        raise CohortwiseError(f"{len(by_name)} windows were asked for. Give 1 to {_MOST_WINDOWS}.")
    if "stay" in by_name and not as_published:
        raise CohortwiseError(
            "--window stay uses what happened until the patient left, which no model can know. "
            "Give a number of hours, or add --as-published to reproduce a paper that did this."
        )
    return sorted(by_name.values(), key=lambda window: window.hours or math.inf)


def parse_parameters(
    settings: Mapping[str, Parameter], *, as_published: bool
) -> dict[str, Parameter | None]:
    """The defaults with the user's values over them. A value must be of its default's kind."""
    file = BUNDLED / "parameters.csv"
    values: dict[str, Parameter | None] = {"as_published": as_published}
    examples = {}
    for _, row in bundled_rows(file.name, file.read_text(encoding="utf-8")):
        name, text = str(row["name"]), (as_published and row["as_published"]) or row["default"]
        values[name] = _read(text) if text else None
        examples[name] = _read(str(row["default"] or row["as_published"]))
    for name, given in settings.items():
        example, value = examples.get(name), _read(given) if isinstance(given, str) else given
        if name == "as_published":
            raise CohortwiseError("as_published is not set with --set. Use --as-published.")
        if isinstance(example, bool):
            if str(given).strip().lower() not in TRUTHS:
                raise CohortwiseError(f"{name} is {given}. Set it to true or false.")
            value = TRUTHS[str(given).strip().lower()]
        elif example is not None and (isinstance(value, str | bool) or not 0 <= value <= 1e6):
            raise CohortwiseError(
                f"{name} is {given}. Set it to a number from 0, such as {example}."
            )
        values[name] = value
    return values


def _read(text: str) -> Parameter:
    """Text with a leading zero stays text, as it is a code; quotes make anything text."""
    if len(text) > 1 and text[0] == text[-1] == "'":
        return text[1:-1]
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    number = _number(text)
    if number is None or (text[:1] == "0" and text[1:2].isdigit()):
        return text
    return int(number) if number.is_integer() else number


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
