"""The file that tells every reader, human or not, that a folder's data are made up."""

from pathlib import Path

from cohortwise.common.layouts import SYNTHETIC_FILE


def mark_synthetic(folder: Path, seed: int) -> None:
    (folder / SYNTHETIC_FILE).write_text(
        f"These data are synthetic. `cohortwise synth` made them from seed {seed}.\n"
        "They describe no real person or place, and no clinical conclusion follows from them.\n",
        encoding="utf-8",
    )
