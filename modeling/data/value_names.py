"""The words that stand for a column's values."""

from cohortwise.common.labels import label_key

ValueNames = tuple[tuple[str, str], ...]
"""Each value as the table has it, with its name."""

_NO_AND_YES = (("0", "No"), ("1", "Yes"))
_NOT_QUESTIONS = ("sex", "gender")


def name_of(value: float | str, names: ValueNames) -> str:
    """A value's name, or else the value as it is written."""
    text = value if isinstance(value, str) else f"{value:.12g}"
    return next((name for each, name in names if label_key(each) == label_key(text)), text)


def binary_names(column: str, names: ValueNames) -> ValueNames:
    """For a column of 0 and 1. Only the study can say which sex is 1."""
    return names if column.casefold() in _NOT_QUESTIONS else (*names, *_NO_AND_YES)
