"""Statistics as pure functions with typed results. Intervals are 95% and tests two-sided.

A value that the data cannot give is NaN. Import from the module that holds the function, so that
a command loads only the libraries that it needs.
"""
