"""The columns that Table 1 describes, whether or not a model uses them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
from pandas.api.types import is_numeric_dtype, is_string_dtype

from cohortwise.modeling.arrays import as_text
from cohortwise.modeling.data.dataset import Column, Dataset
from cohortwise.modeling.data.identifiers import is_identifier
from cohortwise.modeling.data.inputs import Input, as_numbers, as_recorded
from cohortwise.modeling.data.value_names import name_of
from cohortwise.modeling.statistics.table_one import NumericTest, TableOne, table_one

NO_EVENT, EVENT = "No event", "Event"
DEMOGRAPHICS = ("age", "age_months", "female", "male", "sex", "gender", "race", "ethnicity")


@dataclass(frozen=True)
class Characteristics:
    """The columns under each heading of Table 1, and the labels and units of columns."""

    sections: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    columns: Mapping[str, Column] = field(default_factory=dict)

    @classmethod
    def of(cls, dataset: Dataset, asked: Mapping[str, Sequence[str]]) -> "Characteristics":
        """Unless some are `asked` for, they are whichever of age, sex and race the table has."""
        frame, columns = dataset.frame, list(map(str, dataset.frame))
        by_key = {name.casefold(): name for name in columns}
        asked = asked or {"": [by_key[name] for name in DEMOGRAPHICS if name in by_key]}
        usable = {
            name
            for names in asked.values()
            for name in names
            if name in frame and name != dataset.patient and _can_be_described(frame[name], dataset)
        }
        sections = {head: tuple(n for n in names if n in usable) for head, names in asked.items()}
        return cls(sections, {name: dataset.column(name) for name in columns})

    @property
    def names(self) -> list[str]:
        return [name for names in self.sections.values() for name in names]

    def values(
        self,
        dataset: Dataset,
        inputs: Sequence[Input] = (),
        ranges: Mapping[str, tuple[float, float]] | None = None,
    ) -> pd.DataFrame:
        """The `inputs` as a model reads them, and the other characteristics that the set has."""
        frame = dataset.frame
        columns = dict(as_recorded(inputs, frame).items()) if inputs else {}
        for name in (name for name in self.names if name in frame and name not in columns):
            columns[name] = frame[name]
            if is_numeric_dtype(frame[name]):
                numbers = as_numbers(frame[name], name, (ranges or {}).get(name))
                columns[name] = pd.Series(numbers, frame.index)
        return pd.DataFrame({n: self._counted(n, each) for n, each in columns.items()}, frame.index)

    def _counted(self, name: object, values: pd.Series) -> pd.Series:
        """Numbers that all have names are codes, which have no median."""
        names = self.columns[str(name)].value_names if name in self.columns else ()
        if not names or not is_numeric_dtype(values) or values.dropna().isin((0, 1)).all():
            return values
        named = {each for _, each in names}
        are_codes = all(name_of(value, names) in named for value in values.dropna().unique())
        return as_text(values) if are_codes else values


def by_outcome(dataset: Dataset, values: pd.DataFrame, tests: NumericTest = "rank") -> TableOne:
    return table_one(
        {NO_EVENT: values[dataset.y == 0], EVENT: values[dataset.y == 1]},
        patients=[dataset.patients[dataset.y == outcome] for outcome in (0, 1)],
        numeric_test=tests,
    )


def _can_be_described(values: pd.Series, dataset: Dataset) -> bool:
    """An identifier's median is some patient's id."""
    is_plain = bool(values.notna().any()) and (is_numeric_dtype(values) or is_string_dtype(values))
    return is_plain and not is_identifier(values, dataset.patients)
