-- The highest stage of kidney injury that was known when the window ended, and the highest that came
-- after it, in hospital and within 7 days of time zero. It is for the outcome, from the same charts as
-- the features, so it needs a source that says it has read them so far.
-- known: after_window
SELECT
    stay_windows.stay_id,
    stay_windows.window_name,
    max(stages.stage) FILTER (
        WHERE stages.known_minute <= stay_windows.end_minute
        AND stands_at(stages.replaced_minute, stay_windows.end_minute)
    ) AS stage_so_far,
    max(stages.stage) FILTER (
        WHERE stages.known_minute > stay_windows.end_minute AND stages.replaced_minute IS NULL
    ) AS later_stage
FROM kidney_stages AS stages
INNER JOIN stay_windows ON stages.stay_id = stay_windows.stay_id
INNER JOIN follow_up ON stages.stay_id = follow_up.stay_id
WHERE
    stages.minute <= least(stay_windows.index_minute + 7 * 1440, follow_up.discharge_minute)
    AND stay_windows.end_minute < stay_windows.index_minute + 7 * 1440
    AND stages.stay_id IN (SELECT stay_id FROM admission_facts WHERE fact = 'kidneys_followed')
GROUP BY stay_windows.stay_id, stay_windows.window_name
