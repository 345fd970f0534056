"""The short form of a study that a journal takes. The report is its supplement."""
