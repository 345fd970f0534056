-- Each stay with every unit stay of its admission, as eICU files a row under just one of them. Adding
-- `shift` moves an offset onto the stay's own clock. Nothing filed under a later unit stay counts
-- before that stay begins.
WITH pairs AS (
    SELECT
        stay.stay_id,
        other.stay_id AS linked_id,
        coalesce(other.pre_icu_minutes - stay.pre_icu_minutes, 0) AS shift
    FROM unit_stays AS stay
    INNER JOIN unit_stays AS other ON stay.admission_id = other.admission_id
)

SELECT stay_id, linked_id, shift, CASE WHEN shift > 0 THEN shift ELSE -1e9 END AS from_minute
FROM pairs
