"""Finds the definitions for one database: the bundled ones, and the user's own on top of them."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from cohortwise.cohorts.code_lists import (
    NUMERIC_COLUMNS,
    CodeList,
    RowReader,
    bundled_rows,
    code_list,
    extended,
)
from cohortwise.cohorts.definition import Definition
from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.common.layouts import layout

COHORTS = ("cabg", "ckd-cad", "all-stays")
BUNDLED = Path(str(files("cohortwise.sql")))

_SHARED_FOLDERS = ("relations", "selection", "windows", "features", "scores", "outcomes", "outputs")
_LARGEST_FILE = 1_000_000


@dataclass
class Catalog:
    database: str
    cohort: Definition
    definitions: dict[str, Definition] = field(default_factory=dict)
    folders: dict[str, str] = field(default_factory=dict)
    """The folder of each definition, which says what part it plays."""
    functions: dict[str, Definition] = field(default_factory=dict)
    code_lists: dict[str, CodeList] = field(default_factory=dict)

    def within(self, *folders: str) -> list[Definition]:
        """The bundled definitions of these folders in order, then the user's own."""
        names = [name for wanted in folders for name, at in self.folders.items() if at == wanted]
        return sorted((self.definitions[name] for name in names), key=lambda d: not d.bundled)

    def own(self) -> list[Definition]:
        everything = [self.cohort, *self.definitions.values(), *self.functions.values()]
        return [definition for definition in everything if not definition.bundled]

    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.cohort.text.encode())
        for group in (self.definitions, self.functions):
            digest.update(repr([(name, group[name].text) for name in sorted(group)]).encode())
        digest.update(repr(sorted(self.code_lists.items())).encode())
        return digest.hexdigest()


def bundled_cohort_sql(name: str) -> str:
    return _cohort(name).text


def load_catalog(
    database: str, cohort: str | Path, own: Path | None, read_rows: RowReader
) -> Catalog:
    catalog = Catalog(database, _cohort(cohort))
    for folder, file in _files(BUNDLED, database):
        if file.suffix == ".csv":
            rows = bundled_rows(file.name, file.read_text(encoding="utf-8"))
            catalog.code_lists[file.stem] = code_list(file.stem, file.name, rows)
        else:
            _add(catalog, folder, _read(file, bundled=True))
    if own is not None:
        _add_own(catalog, own, read_rows)
    return catalog


def _add_own(catalog: Catalog, own: Path, read_rows: RowReader) -> None:
    found = list(_files(own, catalog.database))
    strays = [
        file
        for file in sorted(own.rglob("*"))
        if file.suffix.lower() in (".sql", ".csv")
        and file.parent != own
        and file.relative_to(own).parts[0].lower() not in ("sources", "cohorts")
        and not any(part.startswith(".") for part in file.relative_to(own).parts)
        and file not in {each for _, each in found}
    ]
    if strays or not (found or (own / "sources").is_dir()):
        cause = f"{strays[0]} would not be read" if strays else f"{own} holds no definitions"
        raise CohortwiseError(
            f"{cause}. In the folder given to --definitions, put SQL files in features/ or "
            "outcomes/, and CSV files in codes/."
        )
    for folder, file in found:
        name = _name(file)
        if name in layout(catalog.database).tables or (
            name in catalog.definitions if folder == "codes" else name in catalog.code_lists
        ):
            raise CohortwiseError(f"{file}: the name {name} is taken. Rename the file.")
        if folder != "codes":
            _add(catalog, folder, _read(file, bundled=False))
        elif name in catalog.code_lists:
            rows = read_rows(file, NUMERIC_COLUMNS)
            catalog.code_lists[name] = extended(catalog.code_lists[name], str(file), rows)
        else:
            catalog.code_lists[name] = code_list(name, str(file), read_rows(file, NUMERIC_COLUMNS))


def _add(catalog: Catalog, folder: str, definition: Definition) -> None:
    if folder == "functions":
        catalog.functions[definition.name] = definition
        return
    if catalog.folders.setdefault(definition.name, folder) != folder:
        raise CohortwiseError(
            f"{definition.file}: the name {definition.name} is taken by a file in "
            f"{catalog.folders[definition.name]}/. Rename yours, or move it there to replace that."
        )
    catalog.definitions[definition.name] = definition


def _files(root: Path, database: str) -> Iterator[tuple[str, Path]]:
    source = f"sources/{database.replace('-', '_')}"
    for file in sorted(root.rglob("*")):
        place = file.parent.relative_to(root).as_posix().lower()
        folder = "sources" if place in (source, f"{source}/steps") else place
        wanted = ".csv" if folder == "codes" else ".sql"
        is_read = (
            folder in (*_SHARED_FOLDERS, "sources", "functions", "codes") and place != "sources"
        )
        if is_read and file.suffix.lower() == wanted and not file.name.startswith("."):
            yield folder, file


def _cohort(cohort: str | Path) -> Definition:
    name = str(cohort).strip().lower().replace("_", "-")
    if name in COHORTS:
        return _read(BUNDLED / "cohorts" / f"{name.replace('-', '_')}.sql", bundled=True)
    if not name.endswith(".sql"):
        raise CohortwiseError(
            f"There is no cohort called {cohort}. Choose {', '.join(COHORTS)}, or give your own "
            f".sql file.{did_you_mean(name, COHORTS)}"
        )
    return _read(Path(cohort).expanduser(), bundled=False)


def _name(file: Path) -> str:
    return re.sub(r"\W", "_", file.stem.lower())


def _read(file: Path, *, bundled: bool) -> Definition:
    try:
        if file.stat().st_size > _LARGEST_FILE:
            raise CohortwiseError(f"{file} is over 1 MB. Put long lists in codes/, as CSV.")
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise CohortwiseError(f"{file} cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise CohortwiseError(f"{file} is not UTF-8 text. Save it again as UTF-8.") from None
    label = f"sql/{file.relative_to(BUNDLED).as_posix()}" if bundled else str(file)
    return Definition(_name(file), label, text, bundled)
