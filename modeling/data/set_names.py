"""The names of a study's own sets of patients, which no external set may take."""

DEVELOPMENT = "development"
TRAINING = "training"
OUT_OF_FOLD = "cross-validation"
TEST = "test"
INTERNAL = "internal"  # the test set, or cross-validation where there is none

RESERVED = (DEVELOPMENT, TRAINING, OUT_OF_FOLD, TEST, INTERNAL)
