-- Timed evidence from the bedside: a dialysis volume on the flowsheet.
SELECT stay_id, 'dialysis' AS event, min(minute) AS known_minute
FROM flowsheet_cells
WHERE dialysed
GROUP BY stay_id
