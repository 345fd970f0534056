-- The kind of admission, as known by the window's end.
-- known: assumed_preexisting
WITH facts AS (
    SELECT
        stay_windows.stay_id,
        stay_windows.window_name,
        bool_or(admission_facts.fact = 'surgical') AS surgical,
        bool_or(admission_facts.fact = 'planned') AS planned
    FROM stay_windows
    LEFT JOIN admission_facts
        ON
            stay_windows.stay_id = admission_facts.stay_id
            AND stay_windows.end_minute >= admission_facts.known_minute
    GROUP BY stay_windows.stay_id, stay_windows.window_name
)

SELECT
    stay_id,
    window_name,
    CASE
        WHEN surgical AND planned THEN 'scheduled surgical'
        WHEN surgical THEN 'unscheduled surgical'
        ELSE 'medical'
    END AS admission_type
FROM facts
