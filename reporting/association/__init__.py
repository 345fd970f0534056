"""The report and the manuscript of an association study."""
