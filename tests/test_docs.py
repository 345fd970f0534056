"""The docs' examples run, their links lead somewhere, and their reference tables are current."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import cohortwise
from support.once import made_once
from support.reference_pages import DOCS, pages

PAGES = [*sorted(DOCS.parent.glob("*.md")), *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"^```(\w+) (run|file=\S+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, tmp_path_factory, monkeypatch):
    data = made_once(tmp_path_factory, "docs-data", cohortwise.synth)
    (tmp_path / "synthetic").symlink_to(data)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, use, text in blocks(page):
        if use != "run":
            file = tmp_path / use.removeprefix("file=")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
        elif language == "python":
            exec(text, names)
        else:
            done = subprocess.run(
                ["bash", "-ec", text], capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, f"{text}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_reference_tables_match_the_definitions():
    for page, text in pages():
        assert page.read_text(encoding="utf-8") == text, "run `make docs`"
