"""From the SQL and the code lists to a plan. Nothing here reads a patient's row."""
