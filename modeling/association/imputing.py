"""Imputation in two steps: the exposure, and then the adjustments with each analysis's terms."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.execution.workers import in_parallel
from cohortwise.modeling.inference.regression import Sample, over_samples

T = TypeVar("T")


@dataclass(frozen=True)
class Imputing:
    """`exposures` has the first column as each set completes it, and none if it has no gaps."""

    seed: int
    sets: int
    exposures: Sequence[Floats] = ()

    def of(self, sample: Sample, knots: Sequence[float] = (), strata: Ints | None = None) -> Self:
        """For these rows. With `knots`, the outcome may bend along the exposure."""
        if sample.recorded[:, 0].all():
            return replace(self, exposures=())
        tasks = ((sample, (self.seed, n), strata, knots) for n in range(self.sets))
        return replace(self, exposures=list(in_parallel(_exposure, tasks)))

    def exposed(self, sample: Sample) -> Iterator[Sample]:
        """With each completed exposure."""
        for values in self.exposures or [sample.codes[:, 0]]:
            yield replace(sample, codes=np.column_stack([values, sample.codes[:, 1:]]))

    def each(
        self,
        analyse: Callable[[Sample], T],
        sample: Sample,
        strata: Ints | None = None,
        with_terms: Callable[[Sample], Sample] = lambda sample: sample,
    ) -> Iterator[T]:
        """`with_terms` adds what is made from the exposure."""
        copies = 1 if self.exposures or sample.recorded.all() else self.sets
        samples = (own for own in map(with_terms, self.exposed(sample)) for _ in range(copies))
        return over_samples(analyse, samples, self.seed, strata)


def _exposure(
    sample: Sample, seed: tuple[int, int], strata: Ints | None, knots: Sequence[float]
) -> Floats:
    return sample.completed(seed, strata, knots).codes[:, 0].copy()
