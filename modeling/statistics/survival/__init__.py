"""Statistics of a time to an event, with censoring and competing events. None is quadratic."""
