"""Study files: the bundled ones, reading them, and fitting their settings to tables."""

from cohortwise.studies.files import BUNDLED, StudyFile, bundled_text, load_study, open_study

__all__ = ["BUNDLED", "StudyFile", "bundled_text", "load_study", "open_study"]
