-- Conditions known by the window's end, from records or from the bedside.
-- 'assessed' says that the lack of a condition means something.
-- known: assumed_preexisting
-- known with whole_admission: after_window
SELECT DISTINCT
    stay_windows.stay_id,
    stay_windows.window_name,
    CASE
        WHEN $arrest_history_as_arrest AND conditions.condition = 'cardiac_arrest_history'
            THEN 'cardiac_arrest'
        ELSE conditions.condition
    END AS condition,
    conditions.origin,
    conditions.principal
FROM charted_conditions AS conditions
INNER JOIN stay_windows ON conditions.stay_id = stay_windows.stay_id
WHERE
    conditions.known_minute <= stay_windows.history_minute
    AND NOT ($admission_codes_only AND conditions.origin = 'earlier_admission')
