"""The script that Streamlit runs for `serve`. Its one argument is the model's folder."""

import re
import sys

import pandas as pd
import streamlit as st

from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.prediction.saving.folder import load_model
from cohortwise.modeling.prediction.saving.saved_model import SavedModel
from cohortwise.reporting.calculator.fields import RESEARCH_ONLY, field_for
from cohortwise.reporting.document import Notice
from cohortwise.reporting.names import Names, uncapitalised
from cohortwise.reporting.rendering.pictures import picture_of
from cohortwise.reporting.sections.explanation import example_figures
from cohortwise.reporting.sections.summary import future_notice
from cohortwise.reporting.wording import percent

Answer = float | str | None


def main(folder: str) -> None:
    st.set_page_config(page_title="Risk calculator")
    saved = st.cache_resource(show_spinner=False)(load_model)(folder)
    model, names = saved.model, Names.of_model(saved.model)
    st.title(_as_text(f"Risk of {uncapitalised(names.outcome)}"), anchor=False)
    notices = [
        Notice(RESEARCH_ONLY),
        *map(Notice, saved.notes),
        *future_notice(model.inputs, names),
    ]
    for notice in notices:
        st.warning(_as_text(notice.text))
    with st.form("patient"):
        answers, faults, doubts = {}, list[str](), list[str]()
        for position, item in enumerate(model.inputs):
            if position % 2 == 0:
                columns = st.columns(2, vertical_alignment="bottom")
            with columns[position % 2]:
                answers[item.name] = _ask(item, names, faults, doubts)
        setting = _ask_setting(saved)
        impute = st.checkbox("Impute the empty inputs, as the study did")
        if not st.form_submit_button("Calculate", type="primary"):
            return
    empty = [name for name, answer in answers.items() if answer is None]
    if empty and (not impute or len(empty) == len(answers)):
        faults.append(f"Enter a value for {names.in_sentence(empty, 5)}.")
    elif empty:
        doubts.append(f"Imputed, and not this patient's own: {names.in_sentence(empty, 5)}.")
    for fault in faults:
        st.error(_as_text(fault))
    if not faults:
        _show(saved, pd.DataFrame([answers], index=["This patient"]), setting, doubts, names)


def _as_text(text: str) -> str:
    """Streamlit reads Markdown, in which a column's name could be a link or a remote image."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


def _ask(item: Input, names: Names, faults: list[str], doubts: list[str]) -> Answer:
    field, label = field_for(item), names.with_unit(item.name)
    if field.levels:
        level = st.selectbox(_as_text(label), field.levels, index=None, key=f"input {item.name}")
        return level if level is None or item.categories else float(field.levels.index(level))
    usual = "{:g} to {:g}".format(*field.usual)
    value = st.number_input(
        _as_text(label),
        value=None,
        format="%g",
        placeholder=f"Usually {usual}",
        key=f"input {item.name}",
    )
    if value is not None and not field.limits[0] <= value <= field.limits[1]:
        limits = "{:g} to {:g}".format(*field.limits)
        faults.append(f"{label}: check the value and its unit. The model takes {limits}.")
    elif value is not None and not field.usual[0] <= value <= field.usual[1]:
        doubts.append(f"{label} is outside the usual {usual}, so the risk is less reliable.")
    return value


def _ask_setting(saved: SavedModel) -> str | None:
    choices = [None, *saved.model.recalibrations]
    if len(choices) == 1:
        return None
    return st.selectbox(
        "Recalibration",
        choices,
        index=choices.index(saved.applied),
        format_func=lambda name: name or "None: as developed",
        placeholder="None: as developed",
    )


def _show(
    saved: SavedModel, patient: pd.DataFrame, setting: str | None, doubts: list[str], names: Names
) -> None:
    risk, threshold = float(saved.model.risk(patient, setting)[0]), saved.threshold_for(setting)
    st.metric("Risk", percent(risk))
    side = "At or above" if risk >= threshold else "Below"
    st.text(f"{side} the threshold of {percent(threshold)}. To six places, the risk is {risk:.6f}.")
    for doubt in doubts:
        st.info(_as_text(doubt))
    waterfall = example_figures(saved.explain(patient), saved.scale, names, made_up=False)[0]
    st.image(picture_of(waterfall, saved.model.provenance.synthetic).png)
    st.caption(f"SHAP values before any recalibration. {waterfall.note}")


if __name__ == "__main__":
    main(sys.argv[1])
