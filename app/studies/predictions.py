"""Each patient's risks, as a study writes them."""

from pathlib import Path

import pandas as pd

from cohortwise.modeling.data.set_names import INTERNAL, OUT_OF_FOLD, TEST
from cohortwise.modeling.prediction.results import StudyResults


def write_predictions(results: StudyResults, folder: Path) -> None:
    """Parquet, which keeps ids as written and which no spreadsheet takes for formulas."""
    development = results.development
    sets = {INTERNAL: development.internal, **development.external}
    frames, internal = [], OUT_OF_FOLD if development.test is None else TEST
    for name, risks in results.evidence.predictions.items():
        dataset = sets[name].dataset
        row = "stay_id" if "stay_id" in dataset.frame else "row"
        ids = {"patient_id": dataset.patient, "site": dataset.site}
        about = {label: dataset.frame[column] for label, column in ids.items() if column}
        key = dataset.frame["stay_id"] if row == "stay_id" else dataset.frame.index + 1
        rivals = development.comparison.risks[internal if name == INTERNAL else name]
        frame = pd.DataFrame({"set": name, row: key, **about}, risks.index)
        frames.append(frame.join(risks).join(rivals.add_prefix("risk_by_")))
    pd.concat(frames).to_parquet(folder / "predictions.parquet", index=False)
