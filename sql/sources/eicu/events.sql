-- Timed evidence from the bedside: dialysis, once the flowsheet shows that it has removed 500 mL. Staff
-- also use its cells for stray volumes, in patients whose kidneys are well.
WITH totals AS (
    SELECT stay_id, minute, sum(max(dialysed_ml)) OVER (PARTITION BY stay_id ORDER BY minute) AS ml
    FROM flowsheet_cells
    WHERE dialysed_ml > 0
    GROUP BY stay_id, minute
)

SELECT stay_id, 'dialysis' AS event, min(minute) AS known_minute
FROM totals
WHERE ml >= 500
GROUP BY stay_id
