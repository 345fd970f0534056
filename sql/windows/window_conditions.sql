-- Conditions known by the window's end, from records or from the bedside. As published, they are all
-- that was recorded for this admission, and a history of cardiac arrest is taken for an arrest.
-- 'assessed' says that the lack of a condition means something.
-- known: assumed_preexisting
-- known as published: after_window
SELECT DISTINCT
    stay_windows.stay_id,
    stay_windows.window_name,
    CASE
        WHEN $as_published AND conditions.condition = 'cardiac_arrest_history' THEN 'cardiac_arrest'
        ELSE conditions.condition
    END AS condition,
    conditions.origin
FROM charted_conditions AS conditions
INNER JOIN stay_windows ON conditions.stay_id = stay_windows.stay_id
WHERE
    conditions.known_minute <= stay_windows.history_minute
    AND NOT ($as_published AND conditions.origin = 'earlier_admission')
