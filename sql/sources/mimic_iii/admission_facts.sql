-- MIMIC-IV's facts, and those that differ. A coded procedure has no date, so the lack of one in a window
-- means something only for what the bedside would show: dialysis, and the return from heart surgery.
-- Some stays lack all prescriptions, and some their whole chart. So the lack of an order means something
-- once the admission has any, and the lack of a bedside treatment once anything has been charted.
WITH operations AS (
    SELECT stay_id, procedures.minute, procedures.known_minute, stays.pre_icu_minutes
    FROM procedures
    INNER JOIN stays USING (stay_id)
    WHERE procedures.led_to_stay AND procedure IN (SELECT name FROM vocabulary WHERE heart_surgery)
),

first_entries AS (
    SELECT stay_id, min(minute) AS minute
    FROM (
        SELECT stay_id, minute FROM chart_rows
        UNION ALL
        SELECT stay_id, minute FROM output_rows
        UNION ALL
        SELECT stay_id, start_minute FROM input_rows
        UNION ALL
        SELECT stay_id, start_minute FROM procedure_rows
    ) AS entries
    WHERE minute >= -1440
    GROUP BY stay_id
)

SELECT stay_id, fact, minute, known_minute
FROM usual_facts
WHERE fact <> 'treatments_listed' OR $whole_admission
UNION ALL
SELECT stay_id, 'charted', coalesce(minute, 1e9), coalesce(minute, 1e9) AS known_minute
FROM clocks
LEFT JOIN first_entries USING (stay_id)
UNION ALL
SELECT stay_id, 'planned', 0, known_minute
FROM operations
WHERE pre_icu_minutes + minute >= 1440 AND NOT $surgical_by_service
UNION ALL
SELECT stay_id, 'postoperative', minute, known_minute
FROM operations
UNION ALL
SELECT stay_id, 'orders_listed', min(minute), min(minute) AS known_minute
FROM prescription_rows
GROUP BY stay_id
