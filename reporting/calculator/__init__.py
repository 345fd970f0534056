"""The calculator: one page, which holds its model or asks a local server for each risk."""
