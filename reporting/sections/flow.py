"""Who was excluded and why, as a flow chart."""

from collections.abc import Sequence
from functools import partial

from cohortwise.modeling.data.dataset import Cut, Provenance, SetSummary
from cohortwise.modeling.privacy.limit import min_count
from cohortwise.reporting.document import Figure, Flow, FlowStage
from cohortwise.reporting.figures.flow import chart_size, draw_flows
from cohortwise.reporting.names import Names, landmark_in_words, uncapitalised, window_in_words
from cohortwise.reporting.wording import count, listed

_SIDE_BY_SIDE = 2


def flow_figures(
    sets: Sequence[SetSummary],
    roles: Sequence[str],
    names: Names,
    parts: Sequence[tuple[str, SetSummary]] = (),
) -> list[Figure]:
    """Charts named flow_1 and so on, of two sets each, but none where nobody was left out.

    `roles` title each set's last box. `parts` are the two into which the first set is split.
    """
    flows = [
        _flow(each, role, names, () if number else parts)
        for number, (each, role) in enumerate(zip(sets, roles, strict=True))
    ]
    figures: list[Figure] = []
    for start in range(0, len(sets), _SIDE_BY_SIDE):
        shown, chart = sets[start : start + _SIDE_BY_SIDE], flows[start : start + _SIDE_BY_SIDE]
        if any(len(flow.stages) > 1 or flow.ends for flow in chart):
            caption = f"Flow of patients in {listed(names.within(each.name) for each in shown)}."
            draw, name = partial(draw_flows, flows=chart), f"flow_{len(figures) + 1}"
            figures.append(Figure(name, caption, draw, *chart_size(chart), _note(shown), chart))
    return figures


def reasons_of(criteria: Sequence[str], origin: Provenance) -> list[str]:
    return [reason for step in criteria if (reason := origin.exclusion(step).reason)]


def _flow(
    summary: SetSummary, role: str, names: Names, parts: Sequence[tuple[str, SetSummary]]
) -> Flow:
    origin, (start, *cuts) = summary.provenance, summary.flow
    noun, source = ("stays", "database") if origin.database else ("rows", "table")
    title = names.set(summary.name)
    stages = [FlowStage([title, f"{count(start.remaining)} {noun} in the {source}"])]
    for group in _by_stage([cut for cut in cuts if reasons_of(cut.criteria, origin)], origin):
        kinds = [origin.exclusion(step).stage for cut in group for step in cut.criteria]
        when = landmark_in_words(origin) or "at the landmark"
        heading = f"Not at risk {when}" if set(kinds) == {"landmark"} else "Excluded"
        excluded = [f"{heading} (n = {sum(int(cut.removed) for cut in group):,})"]
        for cut in group:
            first, *others = reasons_of(cut.criteria, origin)
            reason = "; or ".join([first, *map(uncapitalised, others)])
            excluded.append(f"• {reason} (n = {cut.removed:,})")
        left = f"At risk {when}" if kinds[-1] == "landmark" else "Eligible"
        stages.append(FlowStage([left, f"{count(group[-1].remaining)} {noun}"], excluded))
    last = [role if len(stages) > 1 else f"{role}: {title}", *_counts(summary, names)]
    last += [f"Data from {window_in_words(origin)}"] if origin.window else []
    stages[-1] = FlowStage(last, stages[-1].excluded)
    ends = [
        [name, f"{count(part.n)} {names.noun}", f"Events: {names.events(part.events, part.n)}"]
        for name, part in parts
    ]
    return Flow(stages, ends)


def _counts(summary: SetSummary, names: Names) -> list[str]:
    return [names.size(summary.n), f"{names.outcome}: {names.events(summary.events, summary.n)}"]


def _by_stage(cuts: Sequence[Cut], origin: Provenance) -> list[list[Cut]]:
    """Runs of cuts. One that joins criteria of two stages joins their runs too."""
    groups: list[list[Cut]] = []
    stage = None
    for cut in cuts:
        if origin.exclusion(cut.criteria[0]).stage != stage:
            groups.append([])
        groups[-1].append(cut)
        stage = origin.exclusion(cut.criteria[-1]).stage
    return groups


def _note(sets: Sequence[SetSummary]) -> str:
    cuts = [cut for each in sets for cut in each.flow[1:]]
    sentences = [
        "Each exclusion is counted under the first reason that applies." * (len(cuts) > len(sets)),
        f"A reason that applies to fewer than {min_count()} patients is counted with another."
        * any(len(cut.criteria) > 1 for cut in cuts),
        f"Where fewer than {min_count()} patients were excluded in all, they are not shown."
        * any(len(each.flow[0].criteria) > 1 for each in sets),
    ]
    return " ".join(filter(None, sentences))
