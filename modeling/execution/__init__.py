"""Running work side by side, and keeping what is finished."""
