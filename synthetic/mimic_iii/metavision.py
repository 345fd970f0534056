"""MetaVision's tables are MIMIC-IV's, with the mistaken entries that were later taken out."""

import polars as pl
from polars import col

from cohortwise.synthetic.draws import Rng
from cohortwise.synthetic.frames import some, stack
from cohortwise.synthetic.mimic_iii.hospital import Tables
from cohortwise.synthetic.mimic_iv.clock import at

_SUFFIXED = {name: f"{name}_mv" for name in ("inputevents", "procedureevents")}
_FROM_THEATRE = 225469


def tables(stays: pl.DataFrame, newer: Tables, rng: Rng) -> dict[str, pl.DataFrame]:
    chart, outputs, inputs, procedures = (
        rows_of(stays, newer[name])
        for name in ("chartevents", "outputevents", "inputevents", "procedureevents")
    )
    errors = some(chart, rng, 0.005).with_columns(col("valuenum") / 2, value=None, error=1)
    rewritten = some(inputs, rng, 0.2).with_columns(
        col("amount", "rate") * 3, statusdescription=pl.lit("Rewritten")
    )
    returns = late_returns(stays).with_columns(
        itemid=_FROM_THEATRE, starttime="charttime", endtime="charttime"
    )
    return {
        "chartevents": stack(chart.with_columns(error=0), errors),
        "outputevents": outputs,
        "inputevents_mv": stack(inputs, rewritten),
        "procedureevents_mv": stack(procedures, returns),
    }


def items(newer: pl.DataFrame) -> pl.DataFrame:
    back = pl.DataFrame({"itemid": _FROM_THEATRE, "label": "or_received"})
    return stack(newer, back.with_columns(linksto=pl.lit("procedureevents"))).with_columns(
        col("linksto").replace(_SUFFIXED), dbsource=pl.lit("metavision")
    )


def rows_of(stays: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    return table.filter(col("stay_id").is_in(stays["stay_id"].implode()))


def late_returns(stays: pl.DataFrame) -> pl.DataFrame:
    """A code has no date, so only the return from theatre times a bypass during a stay."""
    return stays.filter(col("bypass_at") > 0).select(
        "subject_id", "hadm_id", "stay_id", charttime=at(col("bypass_at") + 30)
    )
