"""A table whose columns are given types only when a command asks for them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from textwrap import shorten
from typing import Any, Literal

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import ArrayLike, NDArray

from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.common.feature_metadata import FeatureMetadata
from cohortwise.common.labels import label_key, tidy
from cohortwise.tables.dates import are_day_numbers, looks_like_dates, read_dates
from cohortwise.tables.grid import Assumption, CellError, Grid
from cohortwise.tables.identifiers import id_keys, refuse_damaged
from cohortwise.tables.numbers import (
    Numerals,
    finite,
    marks_in,
    numerals,
    read_as_missing,
    read_numbers,
    yes_or_no,
)
from cohortwise.tables.outcomes import Outcome, read_outcome
from cohortwise.tables.spelling import as_text, name_key, spellings

Kind = Literal["number", "text", "date", "empty"]
Reader = Callable[[str], "pd.Series[Any]"]

_NAMES_SHOWN = 12
_MOST_CATEGORIES = 50_000


class Table:
    """Names are matched whatever their case and spacing. Results are indexed by position."""

    def __init__(
        self,
        name: str,
        grid: Grid,
        metadata: FeatureMetadata | None = None,
        marked: bool = False,
        dictionary: Iterable[dict[str, Any]] = (),
    ) -> None:
        self.name = name
        self.grid = grid
        self.metadata = metadata
        self.synthetic = marked or bool(metadata and metadata.synthetic)
        self.columns = [column for column, heading in grid.headings.items() if tidy(heading)]
        self._by_key: dict[str, list[str]] = {}
        for column in self.columns:
            self._by_key.setdefault(name_key(column), []).append(column)
        self._numerals: dict[str, Numerals] = {}
        self._kinds: dict[str, Kind] = {}
        self._read_as: dict[str, str] = {}
        self._assumed: dict[str, list[Assumption]] = {}
        # What `extract` says of each column, under the table's own spelling of its name.
        self.dictionary = {
            column: entry
            for entry in (metadata.dictionary if metadata else dictionary)
            for column in self._by_key.get(name_key(entry["column"]), ())
        }

    def __len__(self) -> int:
        return self.grid.cells.height

    def __repr__(self) -> str:
        return f"<Table {self.name}: {len(self):,} rows, {len(self.columns):,} columns>"

    def find(self, name: str) -> str | None:
        """The table's own spelling of a column's name, if it has the column."""
        matches = self._by_key.get(name_key(name), [])
        if tidy(name) in matches:
            return tidy(name)
        if len(matches) > 1:
            raise CohortwiseError(
                f"{self.name}: {name} could be the column {' or '.join(matches)}. "
                "Spell it exactly as one of them."
            )
        return matches[0] if matches else None

    def column(self, name: str) -> str:
        if (found := self.find(name)) is None:
            hint = did_you_mean(name, self.columns) or f" Its columns are {_listed(self.columns)}."
            raise CohortwiseError(f"{self.name} has no column {name}.{hint}")
        return found

    def label(self, name: str) -> str | None:
        """What `extract`, or else the file itself, calls a column."""
        column = self.find(name) or name
        return self.dictionary.get(column, {}).get("description") or self.grid.labels.get(column)

    def revision(self, name: str) -> int | None:
        """Of an extracted column's definition. It rises when the column's meaning changes."""
        entry = self.dictionary.get(self.find(name) or "")
        revision: int | None = None if entry is None else entry.get("revision", 1)
        return revision

    @property
    def at_risk(self) -> NDArray[np.bool_]:
        """The rows that a feature table flags as at risk. In a table with no such flag, all."""
        if not self.find("at_risk") or self.kind("at_risk") == "text":
            return np.ones(len(self), dtype=bool)
        return self.numbers("at_risk").eq(1).to_numpy()

    def where(self, position: int) -> str:
        return f"{self.name}, row {self.grid.rows[position]}"

    def is_plain(self, name: str) -> bool:
        """Whether the column's type can be read as numbers, text or dates."""
        dtype = self.grid.cells[self.column(name)].dtype
        return not (dtype.is_nested() or dtype in (pl.Binary, pl.Object, pl.Duration))

    def kind(self, name: str) -> Kind:
        """What a column mostly holds. A numeric column with stray words is still numeric."""
        column = self.column(name)
        if column not in self._kinds:
            self._kinds[column] = self._kind_of(self.grid.cells[column])
        return self._kinds[column]

    def numbers(
        self,
        name: str,
        *,
        limits: bool = True,
        among_counts: bool = False,
        yes_no: bool | None = None,
    ) -> "pd.Series[float]":
        """A column as numbers.

        `limits` lets <5 stand for 5. `yes_no` says, if it is known, that these are answers.
        `among_counts`, a limit in a column of whole numbers is a suppressed count.
        """
        with self._reading(name, "Numbers") as cells:
            if cells.dtype == pl.Categorical and not numerals(cells.cast(pl.String)).is_numeric:
                cells = self.grid.codes.get(cells.name, cells)
            if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
                return finite(cells.cast(pl.Float64)).to_pandas()
            cells = cells.cast(pl.String)
            found = self._numerals_of(cells)
            may_answer = yes_no is not False and found.stray.any()
            if may_answer and (answers := yes_or_no(cells, expected=bool(yes_no))) is not None:
                self._read_as[cells.name] = "Yes or no"
                self._assumed[cells.name] = read_as_missing(cells, answers)
                return answers.to_pandas()
            usual = self.grid.usual_mark
            values, notes = read_numbers(
                cells, found, lambda: self._marks, usual, limits, among_counts
            )
            self._assumed[cells.name] = notes
            return values.to_pandas()

    def text(self, name: str) -> "pd.Series[str]":
        """Identifiers: as written, but for spaces and the .0 that exports add to whole numbers."""
        with self._reading(name, "Text") as cells:
            text = as_text(cells)
            if text.str.contains(r"^[0-9]+(?:\.0)?$").all():
                text = text.str.strip_suffix(".0")
            return text.to_pandas().astype("str")

    def written(self, name: str) -> "pd.Series[str]":
        """Codes: as written, but for spaces, so that 427.0 is not 427."""
        with self._reading(name, "Text") as cells:
            exact = cells.fill_nan(None).cast(pl.String) if cells.dtype.is_float() else cells
            return as_text(exact).to_pandas().astype("str")

    def identifiers(self, name: str) -> "pd.Series[str]":
        """Text that must tell patients apart. Ids that differ only in case get one spelling."""
        with self._reading(name, "Text") as cells:
            refuse_damaged(cells)
        text, keys = self.text(name), id_keys(cells)
        if keys.drop_nulls().n_unique() >= text.nunique():
            return text
        merged = "ids that differ only in case were one patient"
        self._assumed[cells.name] = [Assumption(merged, merged)]
        return text.groupby(keys.to_numpy()).transform("first").astype("str")

    def categories(self, name: str, known: Iterable[str] = ()) -> "pd.Series[str]":
        """Labels, with one spelling each: that in `known`, or else the commonest."""
        with self._reading(name, "Categories") as cells:
            text = as_text(cells)
            if text.n_unique() > _MOST_CATEGORIES:  # identifiers or notes: nothing to merge
                return text.to_pandas().astype("str")
            preferred = {label_key(label): label for label in known}
            if cells.name in self.grid.codes and preferred.keys().isdisjoint(spellings(text)):
                codes = as_text(self.grid.codes[cells.name])
                text = text if preferred.keys().isdisjoint(spellings(codes)) else codes
            respelled = {
                label: preferred.get(key, key if key.lstrip("-").isdigit() else labels[0])
                for key, labels in spellings(text).items()
                for label in labels
            }
            changed = {old: new for old, new in respelled.items() if old != new}
            is_merged = len(set(respelled.values())) < len(respelled)
            reported = "spellings that differ in case or spacing were one category"
            self._assumed[cells.name] = [
                Assumption(f'"{old}" read as "{new}"', reported if is_merged else None)
                for old, new in list(changed.items())[:3]
            ]
            return (text.replace(changed) if changed else text).to_pandas().astype("str")

    def dates(self, name: str) -> "pd.Series[pd.Timestamp]":
        with self._reading(name, "Dates") as cells:
            return read_dates(cells).to_pandas()

    def outcome(
        self, name: str, event: str | None = None, competing: Sequence[str] | None = None
    ) -> Outcome:
        with self._reading(name, "") as cells:
            event = None if event is None else self.label_of(name, str(event))
            rivals = competing and [self.label_of(name, each) for each in competing]
            return read_outcome(cells, event, self.name, rivals)

    def label_of(self, name: str, value: str) -> str:
        """A value as the cells have it: its label, if it is one of a labelled column's codes."""
        column = self.column(name)
        if column not in self.grid.codes:
            return value
        labels = as_text(self.grid.cells[column])
        if label_key(value) in spellings(labels):
            return value
        coded = labels.filter(as_text(self.grid.codes[column]) == label_key(value))
        return next(iter(coded.drop_nulls()), value)

    def select(
        self,
        names: Iterable[str],
        *,
        text: Iterable[str] = (),
        categorical: Iterable[str] = (),
        numeric: Iterable[str] = (),
    ) -> pd.DataFrame:
        """These columns, named as they are asked for, each as declared or else as what it holds."""
        usual: dict[str, Reader] = {"text": self.categories, "date": self.dates}
        declared: dict[str | None, Reader] = {
            **{self.find(name): self.numbers for name in numeric},
            **{self.find(name): self.categories for name in categorical},
            **{self.find(name): self.text for name in text},
        }
        columns = {}
        for name in names:
            read = declared.get(self.column(name)) or usual.get(self.kind(name), self.numbers)
            columns[name] = read(name)
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self)))

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self.select(self.columns)

    def extended(self, added: Mapping[str, ArrayLike]) -> pl.DataFrame:
        """The cells as they were written, and new columns."""
        for name in added:
            if taken := self._by_key.get(name_key(name)):
                raise CohortwiseError(
                    f"{self.name} already has a column {taken[0]}, which will not be replaced. "
                    "Rename it or delete it."
                )
        new = [pl.Series(name, np.asarray(added[name]), nan_to_null=True) for name in added]
        return self.grid.cells.with_columns(new)

    def with_columns(self, added: Mapping[str, ArrayLike]) -> pd.DataFrame:
        """A pandas frame keeps its own index, so that the new columns line up with it."""
        cells = self.extended(added)
        if self.grid.original is None:
            return cells.to_pandas()
        return self.grid.original.assign(**{name: np.asarray(added[name]) for name in added})

    def summary(self, outcome: Outcome | None = None) -> str:
        """What was understood of the columns read so far. Those from `extract` need no comment."""
        groups: dict[str, list[str]] = {}
        for column in (each for each in self.columns if each not in self.dictionary):
            groups.setdefault(self._read_as.get(column, "Not used"), []).append(column)
        groups["Not used"] = groups.pop("Not used", [])
        assumed = self._columns_by(lambda note: note.said)
        lines = [
            *(note.said for note in self.grid.notes),
            *(f"{how} ({len(of):,}): {_listed(of)}" for how, of in groups.items() if how and of),
            *(f"In {_listed(columns)}: {note}" for note, columns in assumed.items()),
            *([f"Outcome: {outcome}"] if outcome else []),
        ]
        size = f"{len(self):,} row{'s' * (len(self) > 1)}, {len(self.columns):,} columns"
        return "\n  ".join([f"{self.name}: {size}{' (synthetic data)' * self.synthetic}", *lines])

    def readings(self) -> list[str]:
        """What was assumed so far that can change a result, in words that a report may hold."""
        assumed = self._columns_by(lambda note: note.reported)
        return [
            *(f"In {self.name}, {note.reported}." for note in self.grid.notes if note.reported),
            *(f"In {_listed(columns)} of {self.name}, {n}." for n, columns in assumed.items()),
        ]

    def _columns_by(self, wording: Callable[[Assumption], str | None]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for column, notes in self._assumed.items():
            for words in dict.fromkeys(filter(None, map(wording, notes))):
                found.setdefault(words, []).append(column)
        return found

    @cached_property
    def _marks(self) -> Counter[str]:
        return marks_in(self.grid.cells)

    def _numerals_of(self, cells: pl.Series) -> Numerals:
        if cells.name not in self._numerals:
            self._numerals[cells.name] = numerals(cells)
        return self._numerals[cells.name]

    def _kind_of(self, cells: pl.Series) -> Kind:
        if cells.count() == 0:
            return "empty"
        if (cells.dtype.is_numeric() or cells.dtype == pl.String) and are_day_numbers(cells):
            return "date"
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            return "number"
        if isinstance(cells.dtype, pl.Date | pl.Datetime):
            return "date"
        if cells.dtype != pl.String:
            return "text"
        found = self._numerals_of(cells)
        if found.is_banded:
            return "text"
        if found.is_numeric:
            return "text" if found.is_code else "number"
        if found.text.count() == 0 and as_text(cells).count() == 0:
            return "empty"
        if looks_like_dates(cells):
            return "date"
        return "number" if found.has_units or yes_or_no(cells) is not None else "text"

    @contextmanager
    def _reading(self, name: str, read_as: str) -> Iterator[pl.Series]:
        cells = self.grid.cells[self.column(name)]
        if not self.is_plain(name):
            raise CohortwiseError(
                f"{self.name}: the column {cells.name} holds values of the type {cells.dtype}. "
                "Turn them into numbers or text, or leave the column out."
            )
        self._read_as[cells.name] = read_as
        try:
            yield cells
        except CellError as error:
            first, others = error.positions[0], len(error.positions) - 1
            raise CohortwiseError(
                f'{self.where(first)}, column {cells.name}: "{str(cells[first])[:60]}" {error}'
                + (f" The same goes for {others:,} more row{'s' * (others > 1)}." if others else "")
            ) from None


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(shorten(name, 60) for name in names[:_NAMES_SHOWN]) + more
