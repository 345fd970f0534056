-- Volumes in and out, at the time they were charted: there is no start to prorate by.
WITH volumes AS (
    SELECT stay_id, kind, minute, ml
    FROM flowsheet_cells
    WHERE
        kind IS NOT NULL
        AND in_reach
        -- Many stays chart no intake, and a zero beside a urine entry is no evidence of none.
        AND (ml <> 0 OR kind = 'urine' AND ml = 0)
)

SELECT stay_id, kind, minute AS start_minute, minute AS end_minute, ml
FROM volumes
UNION ALL
-- Once intake is charted, no row of blood products means that none was given.
SELECT stay_id, 'blood' AS kind, min(minute) AS start_minute, min(minute) AS end_minute, 0 AS ml
FROM volumes
WHERE kind = 'intake' AND minute >= 0
GROUP BY stay_id
