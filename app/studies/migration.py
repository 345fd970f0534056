"""Older formats of study files, brought up to the present one."""

from typing import Any

from pydantic import TypeAdapter

from cohortwise.modeling.settings.section import plain_word

_FLUIDS = {
    "label": "Cumulative intake (mL)",
    "table": "hourly_fluids",
    "column": "cumulative_intake",
}


def from_format_1(settings: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has `hourly_fluids = true` where format 2 lists `courses`."""
    section = settings
    for name in ("validation", "sensitivity"):
        found = (each for key, each in section.items() if plain_word(key) == name)
        section = next((each for each in found if isinstance(each, dict)), {})
    for key in [key for key in section if plain_word(key) == "hourly_fluids"]:
        if TypeAdapter(bool).validate_python(section.pop(key)):
            section["courses"] = [_FLUIDS]
    return settings
