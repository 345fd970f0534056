"""Example spreadsheets shaped like those of the three papers that use no ICU database."""

import json
from pathlib import Path

from cohortwise.synthetic.draws import stream
from cohortwise.synthetic.examples import regional_counts
from cohortwise.synthetic.examples.kawasaki import KAWASAKI
from cohortwise.synthetic.examples.sfts import SFTS
from cohortwise.synthetic.marker import mark_synthetic


def write_examples(folder: Path, seed: int) -> None:
    """Each table's truth goes in `truth/`, so that no model can take it for a predictor."""
    truths = folder / "truth"
    truths.mkdir(parents=True)
    tables = {"regional_counts": regional_counts.draw(stream(seed, "regional_counts"))}
    models = {"regional_counts": regional_counts.describe()}
    for study in (SFTS, KAWASAKI):
        models[study.name] = study.describe()
        for centre in study.centres:
            tables[centre.file] = study.draw(centre, stream(seed, centre.file))
    for name, (table, truth) in tables.items():
        table.write_csv(folder / f"{name}.csv")
        truth.write_csv(truths / f"{name}.csv", float_precision=6)
    (truths / "model.json").write_text(json.dumps(models, indent=2) + "\n", encoding="utf-8")
    mark_synthetic(folder, seed)
    mark_synthetic(truths, seed)
