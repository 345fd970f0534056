"""A finished study."""

from dataclasses import dataclass

from cohortwise.modeling.data.set_names import TEST
from cohortwise.modeling.execution.stages import RunRecord
from cohortwise.modeling.prediction.development import Development
from cohortwise.modeling.settings.study import Study
from cohortwise.modeling.validation.results import Evidence


@dataclass(frozen=True)
class StudyResults:
    """A finished study.

    `study` holds the settings really used: after the effort, the options and the tables.
    """

    study: Study
    development: Development
    evidence: Evidence
    run: RunRecord
    notes: tuple[str, ...] = ()

    @property
    def synthetic(self) -> bool:
        return any(each.provenance.synthetic for each in self.development.databases)

    @property
    def cv_auc(self) -> float:
        """With no test set, that of internal validation. Otherwise the mean over outer folds."""
        has_test_set = TEST in self.development.sets
        return self.development.cv_auc if has_test_set else self.evidence.internal.auc.estimate

    @property
    def after_window(self) -> list[str]:
        """The model's inputs that were not known when the window ended."""
        return [item.name for item in self.development.model.inputs if item.known == "after_window"]
