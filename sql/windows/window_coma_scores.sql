-- Each GCS in the window that shows the brain and not the drugs. One is set aside if it was taken
-- under sedation, or by hour 12 after an operation in a patient who does not yet speak. If all are
-- set aside, the last unsedated one stands, or else 15, as the published scores ask.
-- parameter: gcs_intubated_as_15; In place of the rule about sedation, a GCS taken while intubated
--   counts as 15 (true) or as its plain sum (false)
-- published: gcs_intubated_as_15 = true
WITH waking AS (
    SELECT stay_windows.stay_id, stay_windows.window_name, facts.minute
    FROM admission_facts AS facts
    INNER JOIN stay_windows ON facts.stay_id = stay_windows.stay_id
    WHERE facts.fact = 'postoperative' AND facts.known_minute <= stay_windows.end_minute
),

judged AS (
    SELECT
        stay_windows.stay_id,
        stay_windows.window_name,
        examined.minute - stay_windows.index_minute AS minute,
        examined.minute >= stay_windows.start_minute AS inside,
        CASE
            WHEN CAST($gcs_intubated_as_15 AS BOOLEAN) AND examined.intubated THEN 15
            WHEN $gcs_intubated_as_15 IS NULL THEN examined.estimate
            ELSE examined.total
        END AS gcs,
        $gcs_intubated_as_15 IS NULL
        AND (examined.sedated OR (examined.silent AND waking.stay_id IS NOT NULL)) AS set_aside
    FROM coma_examinations AS examined
    INNER JOIN stay_windows ON examined.stay_id = stay_windows.stay_id
    LEFT JOIN waking
        ON
            stay_windows.stay_id = waking.stay_id
            AND stay_windows.window_name = waking.window_name
            AND examined.minute - waking.minute BETWEEN -360 AND 720
    WHERE examined.minute <= stay_windows.end_minute
),

all_set_aside AS (
    SELECT stay_id, window_name, min(minute) AS minute
    FROM judged
    WHERE inside AND (set_aside OR gcs IS NOT NULL)
    GROUP BY stay_id, window_name
    HAVING bool_and(set_aside)
),

last_before AS (
    SELECT stay_id, window_name, gcs
    FROM judged
    WHERE NOT inside AND NOT set_aside AND gcs IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY stay_id, window_name ORDER BY minute DESC, gcs) = 1
)

SELECT DISTINCT stay_id, window_name, minute, gcs
FROM judged
WHERE inside AND NOT set_aside
UNION ALL
SELECT stay_id, window_name, all_set_aside.minute, coalesce(last_before.gcs, 15) AS gcs
FROM all_set_aside
LEFT JOIN last_before USING (stay_id, window_name)
