-- Volumes from admission to the window's end. A running row counts for its share inside the window.
-- Theatre fluids can be entered shortly before the stay's clock starts, so they reach back further.
WITH cut AS (
    SELECT
        stay_windows.stay_id,
        stay_windows.window_name,
        fluids.kind,
        fluids.ml,
        fluids.end_minute - fluids.start_minute AS duration,
        greatest(
            fluids.start_minute,
            CASE WHEN fluids.kind = 'theatre' THEN stay_windows.start_minute ELSE 0 END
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
        start_minute,
        end_minute,
        CASE WHEN duration > 0 THEN ml * (end_minute - start_minute) / duration ELSE ml END AS ml
    FROM cut
    WHERE end_minute >= start_minute
)

SELECT
    prorated.stay_id,
    prorated.window_name,
    prorated.kind,
    prorated.start_minute,
    prorated.end_minute,
    prorated.ml,
    prorated.ml BETWEEN measures.low AND measures.high AS plausible
FROM prorated
INNER JOIN measures ON prorated.kind = measures.measure
