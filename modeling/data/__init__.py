"""Tables of patients: their columns, their numeric forms, and their splits."""
