"""Text that stays text when a spreadsheet opens a CSV file."""

import re

FORMULA = r"^\s*[=+@-]"
HARMLESS = r"^\s*(?:[-+]+|[-+][\d.,\s]+(?:[eE][-+]?\d+)?%?)\s*$"


def defused(text: str) -> str:
    return f"'{text}" if re.match(FORMULA, text) and not re.match(HARMLESS, text) else text


def undefused(text: str) -> str:
    return text[1:] if defused(text[1:]) == text else text
