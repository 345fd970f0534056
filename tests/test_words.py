"""Users read the field's own words, in reports, messages and the docs."""

import ast
import re
from pathlib import Path

from cohortwise.planning import plan_for

ROOT = Path(__file__).parent.parent
NOT_THE_FIELDS = re.compile(
    r"sibling|(from|use[sd]?( of)?|see) the future|the future included|flatter|timid|too bold|vouch"
    r"|\bearns?\b|\bspells\b|\bspell of\b|(?<![`'\"_])\btheatre\b(?![`'\"_])|\bleans? (most )?on\b",
    re.IGNORECASE,
)


def messages(file):
    """Every string but the docstrings."""
    tree = ast.parse(file.read_text(encoding="utf-8"))
    documenting = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [c.value for c in constants if id(c) not in documenting and " " in str(c.value)]


def test_the_search_would_find_them():
    for words in ("a logistic sibling", "the AUC that came from the future", "given in theatre"):
        assert NOT_THE_FIELDS.search(words)
    assert not NOT_THE_FIELDS.search("`theatre_fluids`, in the operating room")


def test_no_report_message_label_or_page_has_a_private_word():
    folders = ("app", "cohorts", "common", "modeling", "reporting")
    texts = {
        file: " ".join(map(str, messages(file)))
        for folder in folders
        for file in (ROOT / folder).rglob("*.py")
    }
    patterns = ("README.md", "docs/*.md", "reporting/templates/*.html", "sql/**/methods.toml")
    texts |= {f: f.read_text(encoding="utf-8") for each in patterns for f in ROOT.glob(each)}
    (entries,) = plan_for("all-stays", "mimic-iv").dictionaries.values()
    texts["labels"] = " ".join(entry.description for entry in entries)
    found = {
        str(name): NOT_THE_FIELDS.search(" ".join(text.split())) for name, text in texts.items()
    }
    assert len(found) > 100
    assert not {name: match[0] for name, match in found.items() if match}
    assert "Kind of" not in texts["labels"]
