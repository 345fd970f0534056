"""Association studies: one exposure and one outcome."""
