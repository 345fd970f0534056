-- The minute from which a creatinine belongs to the admission, given the minutes $1 in hospital
-- before the ICU. It reaches back into the emergency department.
SELECT -greatest($1, 0) - 60 * $emergency_hours
