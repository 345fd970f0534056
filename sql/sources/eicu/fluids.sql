-- Volumes in and out, at the time they were charted: there is no start to prorate by.
-- A shift's total of intake adds what the cells since the last total do not account for. Hospitals
-- count voids in the general urine cell, as 1 to 4, and some copy the catheter's volume into it.
WITH cells AS (
    SELECT
        flowsheet_cells.*,
        count(*) FILTER (WHERE kind = 'intake_total') OVER (PARTITION BY stay_id ORDER BY minute DESC)
            AS shifts_left,
        max(ml) FILTER (WHERE kind = 'catheter_urine') OVER (PARTITION BY stay_id, minute) AS catheter_ml
    FROM flowsheet_cells
    WHERE kind <> 'not_volume' AND ml IS NOT NULL
),

volumes AS (
    SELECT
        stay_id,
        CASE WHEN kind = 'urine' AND ml > 0 AND ml < 5 THEN 'unmeasured_urine' ELSE kind END AS kind,
        minute,
        ml
    FROM cells
    WHERE
        in_reach
        AND kind <> 'intake_total'
        -- Many stays chart no intake, and a zero beside a urine entry is no evidence of none.
        AND (ml <> 0 OR kind IN ('urine', 'catheter_urine'))
        AND NOT (kind = 'urine' AND coalesce(ml = catheter_ml, FALSE))
    UNION ALL
    SELECT stay_id, 'intake' AS kind, minute, ml
    FROM (
        SELECT
            stay_id,
            max(minute) AS minute,
            max(ml) FILTER (WHERE kind = 'intake_total')
            - exact_sum(CASE WHEN kind IN ('intake', 'blood', 'theatre') THEN ml ELSE 0 END) AS ml
        FROM cells
        WHERE shifts_left > 0
        GROUP BY stay_id, shifts_left
    ) AS shifts
    WHERE ml > 0
)

SELECT stay_id, kind, minute AS start_minute, minute AS end_minute, ml
FROM volumes
UNION ALL
-- Once intake is charted, no row of blood products means that none was given.
SELECT stay_id, 'blood' AS kind, min(minute) AS start_minute, 1e9 AS end_minute, 0 AS ml
FROM volumes
WHERE kind = 'intake' AND minute >= 0
GROUP BY stay_id
