"""Text that stays text when a spreadsheet opens a CSV file."""

import re

# Where the list separator is not a comma, a spreadsheet also starts a new cell at these marks.
FORMULA = r"""(^|[;\t\r\n])(\s*"*[=+@-])"""
HARMLESS = r"^\s*(?:[-+]+|[-+][\d.,\s]+(?:[eE][-+]?\d+)?%?)\s*$"


def defused(text: str) -> str:
    return text if re.match(HARMLESS, text) else re.sub(FORMULA, r"\1'\2", text)


def undefused(text: str) -> str:
    return re.sub(FORMULA.replace(")(", ")'("), r"\1\2", text)
