"""Made-up databases and example tables, with their known truth."""

from dataclasses import dataclass
from pathlib import Path

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.output import staged_folder
from cohortwise.synthetic.databases import write_database
from cohortwise.synthetic.examples import write_examples
from cohortwise.synthetic.loading import check_target, load_folder
from cohortwise.synthetic.simulation.profiles import PROFILES

FEWEST_PATIENTS = 10
MOST_PATIENTS = 1_000_000


@dataclass(frozen=True)
class Synthesis:
    folder: Path
    stays: dict[str, int]
    """The number of ICU stays in each database."""
    loaded: tuple[str, ...]
    """The tables made in `to`, as `schema.table`."""

    @property
    def mimic_iv(self) -> Path:
        return self.folder / "mimic-iv"

    @property
    def eicu(self) -> Path:
        return self.folder / "eicu"

    @property
    def mimic_iii(self) -> Path:
        return self.folder / "mimic-iii"

    @property
    def tables(self) -> Path:
        return self.folder / "tables"


def synth(
    out: str | Path, *, patients: int = 4000, seed: int = 0, to: str | Path | None = None
) -> Synthesis:
    """Make a synthetic database in each layout, and example tables.

    Args:
        out: The folder that gets a folder for each database, and `tables/`.
        patients: How many patients each database has.
        seed: The same seed and number of patients give the same files.
        to: A DuckDB file or a postgresql:// address to load the databases into as well.
    """
    if not FEWEST_PATIENTS <= patients <= MOST_PATIENTS:
        raise CohortwiseError(
            f"--patients is {patients:,}. Give a number from {FEWEST_PATIENTS} to "
            f"{MOST_PATIENTS:,}."
        )
    if seed < 0:
        raise CohortwiseError(f"--seed is {seed}. Give a whole number, 0 or more.")
    folder = Path(out).expanduser()
    written = ["tables", *(profile.database for profile in PROFILES)]
    if to is not None:
        for name in written:
            if Path(to).expanduser().resolve().is_relative_to((folder / name).resolve()):
                raise CohortwiseError(
                    f"--to lies inside {folder / name}, which synth replaces. "
                    f"Put the file elsewhere, such as {folder / 'synthetic.duckdb'}."
                )
        check_target(to)
    with staged_folder(folder, written) as staging:
        write_examples(staging / "tables", seed)
        stays = {
            profile.database: write_database(staging / profile.database, profile, patients, seed)
            for profile in PROFILES
        }
        loaded = () if to is None else tuple(load_folder(staging, to))
    return Synthesis(folder, stays, loaded)
