import pandas as pd

from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.set_names import DEVELOPMENT
from cohortwise.modeling.prediction.evidence.variations import with_short_stays


def test_a_short_stay_with_no_known_outcome_is_not_added():
    frame = pd.DataFrame({"died": [1, 0, 1, None], "at_risk": [1, 1, 0, 0]})
    whole = Dataset("all", frame, "died")
    found = with_short_stays({DEVELOPMENT: whole.take([0, 1])}, {DEVELOPMENT: whole})
    assert found[DEVELOPMENT].y.tolist() == [1, 0, 1]
