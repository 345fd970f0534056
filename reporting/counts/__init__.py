"""The report of an analysis of regional counts."""

from cohortwise.modeling.counts.results import CountsResults
from cohortwise.reporting.counts import methods, sections, summary
from cohortwise.reporting.document import Document


def counts_document(results: CountsResults, source: str, synthetic: bool) -> Document:
    return Document(
        title=f"Cases by region and {results.data.unit}",
        subtitle=source,
        sections=[
            summary.summary(results),
            methods.data(results),
            sections.features(results),
            sections.occurrence(results),
            sections.numbers_of_cases(results),
            sections.observed_and_estimated(results),
            methods.methods(results),
        ],
        synthetic=synthetic,
    )
