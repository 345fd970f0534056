"""Statistics of plain arrays."""

from cohortwise.modeling.statistics import discrimination
from cohortwise.modeling.statistics.discrimination import Ranking


def auc(y, score):
    return Ranking(y, score).auc()


def compare_aucs(y, first, second):
    return discrimination.compare_aucs(Ranking(y, first), Ranking(y, second))
