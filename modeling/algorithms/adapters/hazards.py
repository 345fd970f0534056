"""The adapters for a time to an event: a fit for each cause, joined into one risk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from cohortwise.modeling.algorithms.adapters import boosters, linear, splines
from cohortwise.modeling.algorithms.adapters.base import Adapter, Method, ShapValues
from cohortwise.modeling.algorithms.adapters.bundle import bundled, unbundled
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.inputs import Design, Input
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.data.time_to_event import TimeToEvent
from cohortwise.modeling.privacy.limit import LEAST_LEAF
from cohortwise.modeling.statistics.survival.incidence import Incidence, interval_hazards


@dataclass
class CauseSpecific:
    """A cause's log cumulative hazard by the horizon is its offset plus its fit's score.

    The event comes first. A competing event that is too rare to model has an offset and no fit.
    """

    fits: list[Any]
    offsets: Floats
    incidence: Incidence


class Hazards(Adapter):
    """`of_cause` is the adapter of each cause's fit."""

    name, suffix, holds_rows = "", "zip", False
    of_cause: ClassVar[Adapter]

    def fit(self, estimator: Any, x: Floats, y: Outcome) -> Any:
        from sklearn.base import clone  # slow to import, and a saved model has no need of it

        assert isinstance(y, TimeToEvent)
        event, *competing = y.causes
        modelled = [event, *(each for each in competing if each.rows.size >= LEAST_LEAF)]
        fits = [clone(estimator).fit(x, sets) for sets in modelled]
        return _with_baselines(fits, [fit.decision_function(x) for fit in fits], y)

    def pool(self, fits: Sequence[Any]) -> None:
        if self.shap_method(fits[0]) == "tree":
            return
        for of_cause in zip(*(fit.fits for fit in fits), strict=True):
            self.of_cause.pool(of_cause)
        offsets = np.mean([fit.offsets for fit in fits], axis=0)
        incidence = Incidence(np.mean([fit.incidence.shares for fit in fits], axis=0))
        for fit in fits:
            fit.offsets, fit.incidence = offsets, incidence

    def finish(self, fit: Any) -> None:
        for each in fit.fits:
            self.of_cause.finish(each)

    def risk(self, fit: Any, x: Floats) -> Floats:
        return _risk(fit, [each.decision_function(x) for each in fit.fits])

    def equation(self, fit: Any, design: Design, inputs: Sequence[Input]) -> pd.DataFrame | None:
        """The intercept is the log baseline hazard. `competing` is the other cause's column."""
        found = [self.of_cause.equation(each, design, inputs) for each in fit.fits]
        if (table := found[0]) is None:
            return None
        for at, name in enumerate(("coefficient", "competing")[: len(fit.offsets)]):
            own = found[at] if at < len(found) else None
            table[name] = 0.0 if own is None else own["coefficient"]
            table.loc[0, name] += fit.offsets[at]
        return table

    def members(self, fit: Any) -> list[tuple[Adapter, Any]]:
        return [(self.of_cause, each) for each in fit.fits]

    def shap_method(self, fit: Any) -> Method:
        return self.of_cause.shap_method(fit.fits[0])

    def shap(self, fit: Any, rows: Floats, background: Floats) -> ShapValues:
        """On the scale of log(-log(1 - risk)). Each cause's values count by its effect on that."""
        values, base = np.zeros((len(fit.offsets), *rows.shape)), fit.offsets.copy()
        for at, each in enumerate(fit.fits):
            found = self.of_cause.shap(each, rows, background)
            values[at], base[at] = found.values, base[at] + found.base
        rates = fit.incidence.rates(base, base[:, None] + values.sum(axis=2))
        start = float(fit.incidence.log_hazard(base[:, None])[0])
        return ShapValues((rates[..., None] * values).sum(axis=0), start, "log-hazard")

    def save(self, fit: Any) -> bytes:
        about = {"offsets": fit.offsets.tolist(), "shares": fit.incidence.shares.tolist()}
        return bundled(about, [self.of_cause.save(each) for each in fit.fits])

    def load(self, stored: bytes) -> Any:
        about, parts = unbundled(stored)
        fits = [self.of_cause.load(part) for part in parts]
        return CauseSpecific(fits, np.array(about["offsets"]), Incidence(np.array(about["shares"])))

    def to_send(self, fit: Any, design: Design) -> Any:
        return replace(fit, fits=[self.of_cause.to_send(each, design) for each in fit.fits])


class Cox(Hazards):
    name, of_cause = "cox", linear.Logistic()


class SplineCox(Hazards):
    name, of_cause = "spline_cox", splines.Splines()


class _Boosted(Hazards):
    staged = "n_estimators"

    def stages(
        self, fit: Any, fitted: Floats, y: Outcome, x: Floats, values: Sequence[int]
    ) -> list[Floats]:
        assert isinstance(y, TimeToEvent)

        def risk(trees: int) -> Floats:
            own, new = ([f.decision_function(z, trees) for f in fit.fits] for z in (fitted, x))
            return _risk(_with_baselines(fit.fits, own, y), new)

        return list(map(risk, values))


class XGBoost(_Boosted):
    name, of_cause = "cox_xgboost", boosters.XGBoost()


class LightGBM(_Boosted):
    name, of_cause = "cox_lightgbm", boosters.LightGBM()


class CatBoost(_Boosted):
    name, of_cause = "cox_catboost", boosters.CatBoost()


def _with_baselines(fits: list[Any], scores: Sequence[Floats], y: TimeToEvent) -> CauseSpecific:
    causes = y.causes
    if len(fits) > 1:
        hazards = interval_hazards(causes, np.array(scores))
        totals = hazards.sum(axis=1)
        return CauseSpecific(fits, np.log(totals), Incidence(hazards / totals[:, None]))
    # The exact baseline of a cause with no fit would give its few events away.
    rough = [round(each.baseline(np.zeros(len(y)))) for each in causes[1:]]
    offsets = np.array([causes[0].baseline(scores[0]), *rough])
    return CauseSpecific(fits, offsets, Incidence(np.ones((len(causes), 1))))


def _risk(fit: CauseSpecific, scores: Sequence[Floats]) -> Floats:
    padded = np.zeros((len(fit.offsets), len(scores[0])))
    padded[: len(scores)] = scores
    return fit.incidence.risk(padded + fit.offsets[:, None])
