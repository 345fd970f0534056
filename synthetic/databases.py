"""Writes one made-up database and its truth."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cohortwise.common.layouts import layout
from cohortwise.common.progress import progress
from cohortwise.synthetic import eicu, mimic_iii, mimic_iv
from cohortwise.synthetic.draws import stream
from cohortwise.synthetic.files import Download
from cohortwise.synthetic.marker import mark_synthetic
from cohortwise.synthetic.simulation import simulate
from cohortwise.synthetic.simulation.profiles import Profile, hospitals
from cohortwise.synthetic.truth import planted_models, truth

_PATIENTS_AT_ONCE = 4000
_FORMS = {"mimic-iv": mimic_iv, "eicu": eicu, "mimic-iii": mimic_iii}


def write_database(folder: Path, profile: Profile, patients: int, seed: int) -> int:
    """Returns the number of ICU stays."""
    tables = layout(profile.database)
    form = _FORMS[profile.database]
    sites = hospitals(profile, seed)
    download = Download(folder, tables)
    lookups = eicu.hospital_table(sites) if profile.is_eicu else form.dictionaries()
    parts = -(-patients // _PATIENTS_AT_ONCE)
    written = 0
    with (
        progress(f"Making {patients:,} synthetic {tables.title} patients", patients) as advance,
        (folder / "truth.csv").open("wb") as truth_file,
        ThreadPoolExecutor(1) as writer,  # writes each part while the next is made
    ):
        writing = writer.submit(download.add, lookups)
        for part in range(parts):
            numbers = range(part * patients // parts, (part + 1) * patients // parts)
            rng = stream(seed, profile.database, part)
            stays, records = simulate(profile, sites, numbers, rng)
            stays = form.identified(stays)
            made = form.tables(stays, records, rng)
            writing.result()
            writing = writer.submit(download.add, made)
            truth(profile, stays).write_csv(truth_file, include_header=part == 0)
            written += stays.height
            advance(len(numbers))
        writing.result()
    download.write_checksums()
    models = json.dumps(planted_models(profile, sites), indent=2)
    (folder / "truth.json").write_text(models + "\n", encoding="utf-8")
    mark_synthetic(folder, seed)
    return written
