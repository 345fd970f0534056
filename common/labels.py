"""When two spellings are one category."""

import re
import unicodedata

_INVISIBLE = dict.fromkeys(map(ord, "\x00\u200b\ufeff"))
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1)+", re.IGNORECASE)  # AA, Aa, a/a, AaBb


def tidy(text: str) -> str:
    """Text without the differences that cannot be seen."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


def label_key(label: str) -> str:
    text = tidy(label).translate(_FULL_WIDTH)
    if re.fullmatch(r"-?\d+[.,]0{1,2}", text):
        return re.split("[.,]", text)[0]
    return text if _GENOTYPE.fullmatch(text) else text.casefold().removesuffix(".")
