"""Which columns say who a patient is, by their names or by their values."""

import re
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.privacy.patients import one_row_each

_NUMBER = r" ?(id|no|nr|num|number|code|key|identifier)"
_PATIENT = re.compile(
    rf"(unique )?(patient|pat|pt|subject|subj|person|participant|individual|member){_NUMBER}"
    rf"|id (patient|paciente|subject|person)e?|(nhs|chi|medical record|health card){_NUMBER}"
    r"|(unique ?)?pid|u?subjid|mrn|ssn|(患者|病人)(编号|id)|住院号|病案号|病历号|身份证号?码?"
    r"|환자 ?번호|등록 ?번호"
)
_PERSONS_NAME = re.compile(r"((patient|pt|full) ?(s )?)?name|(患者|病人)?姓名|성명|환자명")
_ID = re.compile(
    rf"(.* )?(id|mrn|uuid|ssn)|id .*|(record|case|study|row|chart|serial|account|hospital){_NUMBER}"
    r"|.*(stay|admission|encounter|visit|hospital|unique)id|unnamed.*|.*编号"
)
_PERSONAL = re.compile(
    r"(patient )?((first|last|given|family|middle|sur|fore) ?name|initials|address|e ?mail"
    rf"|(tele)?phone({_NUMBER})?|post(al)? ?code|zip ?code|dob|date of birth|birth ?date)"
    rf"|(social security|passport|insurance){_NUMBER}"
)
_FEWEST_LABELS = 30
_LONG, _VERY_LONG = 6, 9  # digits


def words_of(name: str) -> str:
    """A column's name in lower case, with single spaces between its words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID$|LOS)", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def named_like_patient_id(name: str) -> bool:
    return bool(_PATIENT.fullmatch(words_of(name)))


def named_like_persons_name(name: str) -> bool:
    return bool(_PERSONS_NAME.fullmatch(words_of(name)))


def named_like_id(name: str) -> bool:
    """Of anything: a patient, a visit or a ward."""
    return named_like_patient_id(name) or bool(_ID.fullmatch(words_of(name)))


def named_like_identifier(name: str) -> bool:
    is_personal = named_like_persons_name(name) or bool(_PERSONAL.fullmatch(words_of(name)))
    return is_personal or named_like_id(name)


def could_be_id(values: "pd.Series[Any]") -> bool:
    """Text, or whole numbers."""
    return not pd.api.types.is_numeric_dtype(values) or bool((values.dropna() % 1 == 0).all())


def is_identifier(values: "pd.Series[Any]", patients: Ints) -> bool:
    """Of a row or of a patient. A patient's id repeats, so it is judged on one row of each too."""
    if named_like_identifier(str(values.name)):
        return True
    views = [values]
    if patients.max(initial=0) + 1 < len(values):
        views.append(values.iloc[one_row_each(patients)])
    if pd.api.types.is_string_dtype(values):
        return any(map(_are_labels, views))
    if not pd.api.types.is_numeric_dtype(values):
        return False
    numbers = [each.to_numpy(np.float64, na_value=np.nan) for each in views]
    return any(_are_serial(each) or _are_long_codes(each) for each in numbers)


def _are_labels(values: "pd.Series[Any]") -> bool:
    """Mostly different, or so scattered that the commonest cover few of the rows."""
    counts = values.value_counts()
    scattered = counts.iloc[:_FEWEST_LABELS].sum() < counts.sum() / 3
    return bool(len(counts) > max(_FEWEST_LABELS, counts.sum() / 2) or scattered)


def _are_serial(numbers: Floats) -> bool:
    """Whole, all different, and either in order or packed closer than chance allows."""
    if (numbers != np.round(numbers)).any() or not pd.Index(numbers).is_unique:
        return False
    return bool((np.diff(numbers) > 0).all() or np.ptp(numbers) < len(numbers) ** 2 / 40)


def _are_long_codes(numbers: Floats) -> bool:
    """Whole numbers of one length that use their last digit. A cell count ends in zeros, and a
    viral load or a cost has many lengths."""
    known = numbers[np.isfinite(numbers)]
    if not known.size or (known != np.round(known)).any() or np.median(known) < 10 ** (_LONG - 1):
        return False
    distinct = np.unique(known[known > 0])
    digits = np.floor(np.log10(distinct)).astype(np.int64) + 1
    lengths = np.bincount(digits)
    if lengths.max() < 0.8 * len(distinct) or np.mean(distinct % 10 == 0) > 0.5:
        return False
    return bool(lengths.argmax() >= _VERY_LONG or len(distinct) > 0.9 * len(known))
