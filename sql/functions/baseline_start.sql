-- The minute from which a creatinine belongs to the admission, given the minutes $1 in hospital
-- before the ICU. It reaches back into the emergency department.
-- parameter: emergency_hours = 6; The baseline creatinine may be taken this long before admission
SELECT -greatest($1, 0) - 60 * $emergency_hours
