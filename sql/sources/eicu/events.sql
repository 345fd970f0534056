-- Timed evidence from the bedside: dialysis, once the flowsheet shows that it has removed 500 mL. Staff
-- also use its cells for other volumes, so they are not believed while every creatinine so far has been
-- under 1.5 mg/dL, where APACHE's renal failure begins.
WITH kidneys AS (
    SELECT
        stay_id,
        min(known_minute) AS tested_minute,
        min(known_minute) FILTER (WHERE value >= 1.5) AS failing_minute
    FROM lab_results
    WHERE measure = 'creatinine'
    GROUP BY stay_id
),

totals AS (
    SELECT stay_id, minute, sum(max(dialysed_ml)) OVER (PARTITION BY stay_id ORDER BY minute) AS ml
    FROM flowsheet_cells
    LEFT JOIN kidneys USING (stay_id)
    WHERE dialysed_ml > 0 AND (coalesce(minute < tested_minute, TRUE) OR minute >= failing_minute)
    GROUP BY stay_id, minute
)

SELECT stay_id, 'dialysis' AS event, min(minute) AS known_minute
FROM totals
WHERE ml >= 500
GROUP BY stay_id
