"""The sections of the reports, each built from finished results."""
