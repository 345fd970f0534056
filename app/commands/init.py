"""The init command: a bundled study, written out for editing."""

from pathlib import Path

from cohortwise.cohorts.compile.catalog import bundled_cohort_sql
from cohortwise.common.output import staged_folder
from cohortwise.studies import bundled_text, load_study


def init(study: str, out: str | Path = ".") -> list[Path]:
    """Write the study's file into `out`, with the SQL of its cohort if it names one.

    Args:
        study: A bundled study's name.
        out: The folder to write to.
    """
    name, text = bundled_text(study)
    cohort = load_study(name).extraction.cohort
    texts = {f"{name}.toml": text}
    if (line := f'\ncohort = "{cohort}"') in text:
        texts[f"{name}.toml"] = text.replace(line, f'\ncohort = "{cohort}.sql"')
        texts[f"{cohort}.sql"] = bundled_cohort_sql(cohort)
    folder = Path(out).expanduser()
    with staged_folder(folder, list(texts)) as staging:
        for file, content in texts.items():
            (staging / file).write_text(content, encoding="utf-8")
    return [folder / file for file in texts]
