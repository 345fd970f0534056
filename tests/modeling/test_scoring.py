import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import SVC

from cohortwise.modeling.algorithms.adapters.scikit_learn import SupportVectors


@pytest.mark.parametrize("svm", [SVC(), SVC(C=3, gamma=0.01), SVC(kernel="poly")])
@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
@pytest.mark.parametrize("rows", [1, 900])
def test_an_svm_scores_as_libsvm_does(svm, method, rows):
    random = np.random.default_rng(rows)
    x, new = random.normal(2, 3, size=(300, 5)), random.normal(2, 4, size=(rows, 5))
    y = (x[:, 0] + random.normal(size=300) > 3).astype(int)
    platt = CalibratedClassifierCV(svm, method=method, cv=3, ensemble=False).fit(x, y)
    assert SupportVectors().risk(platt, new) == pytest.approx(
        platt.predict_proba(new)[:, 1], abs=1e-10
    )
    assert SupportVectors().score(svm.fit(x, y), new) == pytest.approx(
        svm.decision_function(new), abs=1e-10
    )
