-- Volumes from time zero to the window's end. A running row counts for its share inside the window.
-- Theatre fluids can be entered shortly before the stay's clock starts, so they reach back further.
WITH cut AS (
    SELECT
        stay_windows.stay_id,
        stay_windows.window_name,
        stay_windows.index_minute,
        fluids.kind,
        fluids.ml,
        fluids.end_minute - fluids.start_minute AS duration,
        greatest(
            fluids.start_minute,
            CASE
                WHEN fluids.kind = 'theatre' THEN stay_windows.start_minute
                ELSE stay_windows.index_minute
            END
        ) AS start_minute,
        least(fluids.end_minute, stay_windows.end_minute) AS end_minute
    FROM fluids
    INNER JOIN stay_windows ON fluids.stay_id = stay_windows.stay_id
),

prorated AS (
    SELECT
        stay_id,
        window_name,
        kind,
        start_minute - index_minute AS start_minute,
        end_minute - index_minute AS end_minute,
        CASE WHEN duration > 0 THEN ml * (end_minute - start_minute) / duration ELSE ml END AS ml
    FROM cut
    WHERE end_minute >= start_minute
)

SELECT
    prorated.stay_id,
    prorated.window_name,
    CASE WHEN prorated.kind = 'catheter_urine' THEN 'urine' ELSE prorated.kind END AS kind,
    prorated.kind = 'catheter_urine' AS by_catheter,
    prorated.start_minute,
    prorated.end_minute,
    prorated.ml,
    prorated.ml BETWEEN measures.low AND measures.high AS plausible
FROM prorated
INNER JOIN measures ON prorated.kind = measures.measure
