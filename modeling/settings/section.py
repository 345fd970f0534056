"""The base of every section of a study file."""

from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)
from pydantic_core import from_json, to_json

from cohortwise.common.errors import did_you_mean

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
ImputationMethod = Literal["median", "mean", "forest", "pmm", "complete_cases"]


class Section(BaseModel):
    """Frozen settings that refuse unknown keys, and read keys and choices in any letter case."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        settings = {}
        for key, value in given.items():
            name = plain_word(key)
            if name in settings:
                raise ValueError(f"{name} is given twice")
            if name not in cls.model_fields:
                hint = did_you_mean(name, cls.model_fields)
                others = f" The settings here are {', '.join(cls.model_fields)}"
                raise ValueError(f"{key} is not a setting.{hint or others}")
            settings[name] = _tidied(value, cls.model_fields[name].annotation)
        return settings

    @model_serializer(mode="wrap", when_used="json")
    def _as_json(self, usual: SerializerFunctionWrapHandler) -> Any:
        """An open range ends at inf, which JSON can hold only as text."""
        return from_json(to_json(usual(self), inf_nan_mode="strings"))


def plain_word(text: str) -> str:
    return text.strip().lower().replace("-", "_").replace(" ", "_")


def _tidied(value: Any, annotation: Any) -> Any:
    if isinstance(value, str | int | float) and get_origin(annotation) is tuple:
        value = [value]
    if isinstance(value, list):
        return [_choice(item, annotation) for item in value]
    return _choice(value, annotation)


def _choice(value: Any, annotation: Any) -> Any:
    is_choice = isinstance(value, str) and plain_word(value) in _choices(annotation)
    return plain_word(value) if is_choice else value


def _choices(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]
