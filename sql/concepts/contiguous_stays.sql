-- Each unit stay, with the ICU stays that follow on from it without a gap, on its own clock.
-- A step-down stay is not ICU, so it neither continues a stay nor is continued.
-- parameter: max_gap_minutes = 5; ICU stays this close together are one, as units' clocks differ
WITH marked AS (
    SELECT
        stay_id,
        admission_id,
        stay_order,
        start_in_admission,
        unit_minutes,
        intensive
        AND lag(intensive) OVER in_admission
        AND start_in_admission - lag(start_in_admission + unit_minutes) OVER in_admission
        <= $max_gap_minutes AS follows_on
    FROM unit_times
    WINDOW in_admission AS (PARTITION BY admission_id ORDER BY stay_order)
),

spells AS (
    SELECT
        stay_id,
        admission_id,
        stay_order,
        start_in_admission,
        unit_minutes,
        sum(CASE WHEN follows_on THEN 0 ELSE 1 END)
            OVER (PARTITION BY admission_id ORDER BY stay_order) AS spell
    FROM marked
),

pairs AS (
    SELECT
        stay.stay_id,
        other.stay_id AS linked_id,
        other.unit_minutes,
        coalesce(other.start_in_admission - stay.start_in_admission, 0) AS start_minute
    FROM spells AS stay
    INNER JOIN spells AS other
        ON
            stay.admission_id = other.admission_id
            AND stay.spell = other.spell
            AND stay.stay_order <= other.stay_order
)

SELECT stay_id, linked_id, start_minute, start_minute + unit_minutes AS end_minute
FROM pairs
