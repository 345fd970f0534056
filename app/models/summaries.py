"""Performance as text for the terminal."""

import math
from collections.abc import Mapping

from cohortwise.modeling.privacy.patients import patients_in
from cohortwise.modeling.statistics.metrics import METRICS
from cohortwise.modeling.statistics.performance import Performance
from cohortwise.modeling.statistics.thresholds import OperatingPoint
from cohortwise.modeling.validation.evaluation import RiskEvaluation
from cohortwise.modeling.validation.sites import AcrossSites

SYNTHETIC = "Synthetic data: these figures say nothing of real patients."
_SITES_SHOWN = 30


def describe_evaluations(evaluations: Mapping[str, RiskEvaluation]) -> str:
    parts = [SYNTHETIC] if any(each.synthetic for each in evaluations.values()) else []
    for position, (name, found) in enumerate(evaluations.items()):
        lines = [describe(name, found), *_thresholds(found)]
        lines += describe_sites(found.sites) if found.sites else []
        lines += [
            f"  AUC minus that of {other}: {test.difference}, p {_p(test.p)}"
            for other, test in found.versus.items()
            if other in list(evaluations)[:position]
        ]
        parts.append("\n".join(lines))
    return "\n\n".join(parts)


def describe(title: str, found: Performance) -> str:
    fit, z = found.hosmer_lemeshow, found.spiegelhalter
    rows = {METRICS[key].label: str(each) for key, each in found.estimates.items()}
    rows[METRICS["calibration_in_the_large"].label] += _direction(found)
    if fit and z and not math.isnan(z.p):
        rows["Hosmer-Lemeshow"] = f"{fit.statistic:.1f} in {fit.groups} groups, p {_p(fit.p)}"
        rows["Spiegelhalter"] = f"z = {z.z:.2f}, p {_p(z.p)}"
    records = f"{found.n:,} rows of " * (patients_in(found.n) < found.n)
    head = f"{title}: {records}{patients_in(found.n):,} patients, {found.events:,} events"
    head += (
        f" by the horizon, {found.horizon:g}"
        if found.horizon
        else f" ({found.events / found.n:.1%})"
    )
    lines = [f"{label:<34}{value}" for label, value in rows.items()]
    if found.by_site:
        lines.append("All intervals but the AUC's allow for differences between sites.")
    return "\n  ".join([head, *lines, *(f"Note: {note}" for note in found.notes)])


def describe_sites(across: AcrossSites) -> list[str]:
    shown = across.sites[:_SITES_SHOWN]
    width = max(4, *(len(site.name) for site in shown))
    lines = [f"{'Site':<{width}}      Rows  Events  {'AUC':<24}Calibration in the large"]
    for site in shown:
        figures = f"{site.auc!s:<24}{site.calibration_in_the_large}"
        lines.append(
            f"{site.name:<{width}}  {site.n:>8,}  {site.events:>6,}  "
            + (f"fewer than {across.min_events} with one outcome" if site.too_few else figures)
        )
    if more := len(across.sites) - len(shown):
        lines.append(f"and {more:,} more sites")
    for key, pooled in across.pooled.items():
        if pooled:
            low, high = pooled.prediction
            new_site = f"; a new site {low:.3f} to {high:.3f}" if math.isfinite(low) else ""
            label = METRICS[key].label
            lines.append(f"{label}, pooled over {pooled.k} sites: {pooled.mean}{new_site}")
    for side in ("too high", "too low"):
        if names := [site.name for site in across.miscalibrated if site.risks == side]:
            lines.append(f"Risks are {side} at: {', '.join(names)}")
    return ["", *(f"  {line}" for line in lines)]


def _thresholds(found: Performance) -> list[str]:
    heads = [METRICS[key].label for key in found.youden.estimates]

    def row(point: OperatingPoint, mark: str = "") -> str:
        cells = point.estimates.values()
        texts = (f"{cell.estimate:.3f}" if cell.known else "-" for cell in cells)
        return f"  {f'{point.threshold:.3f} {mark}':<16}" + "".join(
            text.rjust(max(len(head), 5) + 2) for text, head in zip(texts, heads, strict=True)
        )

    return [
        "",
        f"  {'Threshold':<16}" + "".join(head.rjust(max(len(head), 5) + 2) for head in heads),
        *([row(found.at_threshold, "(given)")] if found.at_threshold else []),
        *(row(point) for point in found.thresholds[1:10:2]),
        row(found.youden, "(Youden)"),
    ]


def _direction(found: Performance) -> str:
    low, high = found.calibration_in_the_large.interval
    return ", risks are too high" if high < 0 else ", risks are too low" if low > 0 else ""


def _p(p: float) -> str:
    return "not available" if math.isnan(p) else "< 0.001" if p < 0.001 else f"= {p:.3f}"
