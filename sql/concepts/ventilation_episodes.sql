-- The spells of ventilation that had not ended when the stay began.
SELECT stay_id, support, start_minute, end_minute, start_minute AS known_minute
FROM ventilation_spells
WHERE end_minute > 0
