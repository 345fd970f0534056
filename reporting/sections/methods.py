"""The methods, written from the settings that were really used."""

from cohortwise.modeling.association.odds_ratios import IMPUTED_SETS
from cohortwise.modeling.data.set_names import INTERNAL, TEST, TRAINING
from cohortwise.modeling.prediction.results import StudyResults
from cohortwise.modeling.selection.protocol import FOLD_BOOTSTRAPS, FOLD_BORUTA_ITERATIONS
from cohortwise.modeling.settings.study import SelectionSettings
from cohortwise.reporting.document import Block, Paragraph, Section
from cohortwise.reporting.names import (
    RECALIBRATIONS,
    Names,
    database_of,
    uncapitalised,
    window_in_words,
)
from cohortwise.reporting.wording import (
    capitalised,
    fixed,
    listed,
    masking_note,
    patients_and_rows,
    percent,
    plural,
)


def methods_section(results: StudyResults, names: Names) -> Section:
    parts = {
        "Data and outcome.": _data(results, names),
        "Candidate predictors.": _candidates(results),
        "Split and sample size.": _split(results),
        "Missing values.": _imputation(results),
        "Selection.": _selection(results, names),
        "Algorithms.": _algorithms(results, names),
        "Validation.": _validation(results, names),
        "Explanation.": [
            f"Predictions were explained by {results.evidence.explanation.description}.",
            "The value at which a contribution changes sign was read from its mean in groups of "
            "patients." * bool(results.evidence.explanation.crossings),
        ],
        "Odds ratios.": _odds_ratios(results),
        "Notes on this run.": list(dict.fromkeys((*results.development.notes, *results.notes))),
        "Disclosure.": [masking_note(), "Example patients are profiles made from groups."],
    }
    blocks: list[Block] = [
        Paragraph(" ".join(filter(None, sentences)), lead)
        for lead, sentences in parts.items()
        if sentences
    ]
    return Section("Methods", blocks)


def _data(results: StudyResults, names: Names) -> list[str]:
    development = results.development
    own, *others = development.databases
    origin = own.provenance
    source = (
        f"the {origin.cohort} cohort of {database_of(origin)}"
        if origin.database
        else names.within(own.name)
    )
    external = listed(names.within(each.name) for each in others)
    sentences = [
        f"The model was developed on {source}"
        + f" and validated on {external}" * bool(external)
        + ".",
        "The data were synthetic." * results.synthetic,
        f"The outcome was {uncapitalised(names.outcome)}.",
        "The flow charts give the criteria, and how many each excluded." * bool(origin.database),
    ]
    if origin.window and origin.as_published:
        sentences.append(
            f"Measurements were those taken in {window_in_words(origin)}, whenever they "
            "were reported. Drugs, procedures and diagnoses could come from the whole admission."
        )
    elif origin.window:
        sentences.append(
            f"Features came from {window_in_words(origin)}. A laboratory result counted "
            "only if it had been reported by then, and a diagnosis only if it was timed or "
            "long-standing."
        )
    if origin.window and origin.at_risk_only:
        sentences.append(
            "Patients were those at risk when that window ended: alive, in the ICU and known to "
            "qualify. A criterion that could not yet be decided excluded nobody."
        )
    return sentences


def _candidates(results: StudyResults) -> list[str]:
    settings, cleaning = results.study.cleaning, results.development.cleaning
    ranges = len(cleaning.implausible)
    tests = "rank tests"
    if results.study.description.tests == "by_normality":
        tests = "t-tests where they looked normal (Lilliefors test) and otherwise by rank tests"
    return [
        f"Values outside a plausible range were treated as missing in {plural(ranges, 'column')}."
        * bool(ranges),
        f"Patients missing over {percent(settings.max_missing_per_patient, 0)} of the candidates "
        "were excluded." * (settings.max_missing_per_patient < 1),
        f"A column could be missing in at most {percent(settings.max_missing_per_column, 0)} of "
        f"the training set. Cleaning left {plural(len(cleaning.candidates), 'candidate')}.",
        "For algorithms other than trees, numbers were "
        + ("standardised." if settings.scaling == "standard" else "scaled to run from 0 to 1."),
        f"Between groups, numbers were compared by {tests}, and categories by chi-square or "
        "Fisher's test.",
        "These tests took one row of each patient, drawn at random."
        * any(each.repeats for each in results.development.description.by_outcome.values()),
    ]


def _split(results: StudyResults) -> list[str]:
    development, needed = results.development, results.development.description.sample_size
    if TEST not in development.sets:
        split = (
            "No test set was held out. The model was fitted to every patient, and internal "
            "validation used the out-of-fold risks of nested cross-validation. Each outer fold "
            "made every choice again, without the patients that it was judged on."
        )
    else:
        split = (
            f"A random {percent(results.study.split.test_fraction, 0)} of patients, stratified by "
            "outcome, were held out as a test set. They played no part in imputation, selection, "
            "tuning or the choice of algorithm and threshold."
        )
    expected = results.study.description.expected_auc
    source = f"from an expected AUC of {expected:g}" if expected else "15% of the most possible"
    return [
        split,
        "All rows of one patient stayed on one side of every split."
        * development.sets[TRAINING].has_ids,
        f"For {plural(needed.parameters, 'candidate term')} and an assumed Cox–Snell R² of "
        f"{fixed(needed.cox_snell_r2)} ({source}), Riley's criteria ask for {needed.n:,} patients; "
        f"the training set had {patients_and_rows(development.sets[TRAINING].n)}.",
    ]


def _imputation(results: StudyResults) -> list[str]:
    settings = results.study.imputation
    if settings.method == "complete_cases":
        return ["Only patients with no missing value were analysed."]
    rounds = plural(settings.rounds, "round")
    method = {
        "median": "the median, or the commonest category",
        "mean": "the mean, or the commonest category",
        "forest": f"chained random forests ({settings.trees} trees, up to {rounds})",
        "pmm": f"predictive mean matching ({plural(settings.sets, 'imputed set')}, {rounds})",
    }[settings.method]
    is_tiered = settings.method in ("forest", "pmm") and settings.simple_below > 0
    averaged = "risks" if results.development.equation is None else "coefficients"
    from_itself = settings.external == "itself" and bool(results.evidence.external)
    return [
        f"Gaps were filled by {method}, learned from the training set without the outcome.",
        f"Columns missing in under {percent(settings.simple_below, 0)} took the median or the "
        "commonest category." * is_tiered,
        f"A model was fitted to each imputed set, and their {averaged} were averaged."
        * (settings.set_count > 1),
        "Each external set was imputed from its own patients." * from_itself,
    ]


def _selection(results: StudyResults, names: Names) -> list[str]:
    settings, development = results.study.selection, results.development
    if not development.selection.steps:
        return ["Every candidate entered the model."]
    sentences = [*_screening(settings, names)]
    if settings.bootstraps:
        sentences.append(
            f"A candidate had to be kept by the LASSO in {percent(settings.min_frequency, 0)} of "
            f"{settings.bootstraps:,} bootstrap samples."
        )
    if settings.max_correlation is not None:
        sentences.append(
            f"One of each pair with a {capitalised(settings.correlation)} correlation above "
            f"{settings.max_correlation:g} was dropped."
        )
    if settings.min_votes:
        sentences.append(
            f"A candidate had to be chosen in at least {settings.min_votes} of the imputed sets."
        )
    if settings.max_pooled_p is not None:
        sentences.append(
            f"A candidate needed p < {settings.max_pooled_p:g} in a multivariable logistic "
            f"regression, pooled by Rubin's rules over {IMPUTED_SETS} imputations that included "
            "the outcome."
        )
    if settings.max_vif is not None:
        sentences.append(f"Variance inflation factors were brought within {settings.max_vif:g}.")
    if settings.shap_algorithms:
        sentences.append(
            "Predictors were then removed in order of their SHAP importance in "
            f"{names.in_sentence(settings.shap_algorithms[:1])}, to the fewest whose "
            f"cross-validated AUC was within {settings.shap_tolerance:g} of the best."
        )
    if settings.forced:
        sentences.append(f"The study forced in {names.in_sentence(settings.forced)}.")
    if development.comparison.selected_in_folds is not None:
        fewer = [f"{FOLD_BOOTSTRAPS} bootstrap samples"] * (settings.bootstraps > FOLD_BOOTSTRAPS)
        if "boruta" in settings.methods and settings.boruta_iterations > FOLD_BORUTA_ITERATIONS:
            fewer.append(f"{FOLD_BORUTA_ITERATIONS} iterations of Boruta")
        sentences.append(
            "For the cross-validated figures, selection was repeated inside each outer fold"
            + (f", with at most {listed(fewer)}." if fewer else ".")
        )
    return sentences


def _screening(settings: SelectionSettings, names: Names) -> list[str]:
    if not settings.methods:
        return []
    rule = "the least deviance" if settings.penalty_rule == "min" else "the one-standard-error rule"
    penalty = f"penalty by {rule} in {settings.folds}-fold cross-validation"
    ratios = listed(f"{ratio:g}" for ratio in settings.l1_ratios)
    forests = f"{settings.boruta_iterations} iterations of {settings.boruta_trees} randomised trees"
    details = {
        "lasso": f"the LASSO ({penalty})",
        "elastic_net": f"the elastic net (mixing ratios {ratios}; {penalty})",
        "boruta": f"Boruta (up to {forests})",
    }
    combined = "their ranks were combined by Borda count, with unanimous choices first"
    if settings.combine == "intersection":
        combined = "those that every method chose were kept"
    steps = [f"each method's top {settings.top} were taken"] * bool(settings.top)
    steps += [combined] * (len(settings.methods) > 1)
    steps += [f"the best {settings.keep} were kept"] * bool(settings.keep)
    return [
        f"Candidates were ranked by {' and by '.join(details[name] for name in settings.methods)}.",
        f"{capitalised(listed(steps))}." * bool(steps),
    ]


def _algorithms(results: StudyResults, names: Names) -> list[str]:
    settings, model = results.study.comparison, results.development.model
    repeated = f", repeated {settings.repeats} times" * (settings.repeats > 1)
    how = {
        "youden": "flags the same share of patients as did the thresholds that maximised "
        "Youden's index inside each outer fold",
        "prevalence": "was the event rate of the training set",
        "fixed": "was fixed by the study",
    }[results.study.threshold.rule]
    why = "which the study named in advance" if settings.final else "which had the highest mean AUC"
    scaled = results.development.comparison.platt_scaled
    aim = "the highest AUC"
    if settings.search_by == "brier":
        others = f" (or {aim}, for {names.in_sentence(scaled)})" * bool(scaled)
        aim = f"the least Brier score{others}"
    by_lightgbm = [
        name for name in settings.algorithms if name in ("random_forest", "gradient_boosting")
    ]
    return [
        f"{capitalised(names.in_sentence(settings.algorithms))} "
        + ("were compared" if len(settings.algorithms) > 1 else "was assessed")
        + f" by nested cross-validation, with {settings.folds} outer folds{repeated}, and a grid "
        f"search over {settings.inner_folds} inner folds for {aim}.",
        f"LightGBM grew the trees for {names.in_sentence(by_lightgbm)}." * bool(by_lightgbm),
        f"Platt scaling gave risks for {names.in_sentence(scaled)}." * bool(scaled),
        "Classes were not reweighted or resampled.",
        f"{capitalised(names.label(model.algorithm))}, {why}, was tuned and refitted on the whole "
        f"training set. Its threshold, {percent(model.threshold)}, {how}.",
    ]


def _odds_ratios(results: StudyResults) -> list[str]:
    development, found = results.development, results.development.odds_ratios
    if found.withheld:
        return []
    whom, sets = "all development patients", results.study.description.imputations
    if found.in_test_set:
        whom = "the test set, which had no part in selecting the predictors"
    return [
        f"Odds ratios came from a separate logistic regression in {whom}.",
        f"For this alone, any gaps were imputed {sets} times by predictive mean matching "
        "with the outcome, and the fits were pooled by Rubin's rules."
        * (development.imputation is not None),
        "Variances were clustered by patient." * development.sets[TRAINING].has_ids,
    ]


def _validation(results: StudyResults, names: Names) -> list[str]:
    evidence, settings = results.evidence, results.study.validation
    externals = evidence.external.values()
    methods = dict.fromkeys(
        RECALIBRATIONS[name] for each in externals for name in each.recalibrations
    )
    has_sites = (
        evidence.internal_sites or evidence.held_out_sites or any(e.sites for e in externals)
    )
    subgroups = [each.column for each in evidence.internal_subgroups]
    comparators = dict.fromkeys(each.name for each in evidence.comparisons)
    sentences = [
        "Discrimination was measured by the AUC, with DeLong's interval, and by average precision. "
        "Intervals and tests were clustered by patient and, except for the AUC, by site where "
        "there were more than four. "
        "Calibration was judged from a lowess curve, calibration in the large and the slope, and "
        "clinical value by net benefit.",
        "Intervals from cross-validated risks were widened, because the folds share their training "
        "patients." * bool(TEST not in results.development.sets or evidence.held_out_sites),
        f"External sets were scored with the model unchanged, and then after {listed(methods)} "
        f"recalibration, judged out of fold in {settings.recalibration_folds} folds."
        * bool(methods),
        "All sites were pooled by random effects, and calibration in a one-stage logistic model."
        * bool(has_sites),
        "Each refit without some sites or periods chose its own predictors, algorithm and settings."
        * bool(evidence.held_out_sites or (evidence.by_period and evidence.by_period.latest)),
        f"Performance in {names.within(INTERNAL)} was also examined by "
        f"{names.in_sentence(subgroups)}." * bool(subgroups),
        f"The comparators were: {'; '.join(comparators)}." * bool(comparators),
    ]
    if evidence.optimism:
        sentences.append(
            f"Optimism was estimated by the .632+ rule from {evidence.optimism.bootstraps} "
            "bootstrap samples of patients, in each of which the model was developed again."
        )
    if evidence.variants:
        analyses = "; ".join(uncapitalised(each.name) for each in evidence.variants)
        sentences.append(f"Sensitivity analyses refitted the chosen algorithm: {analyses}.")
    return sentences
