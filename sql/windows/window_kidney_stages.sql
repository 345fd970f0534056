-- The stages of kidney injury in the window, while the patient was in the unit, as known when it ended.
-- They rest on whether dialysis was long-term.
-- known: assumed_preexisting
SELECT
    stay_windows.stay_id,
    stay_windows.window_name,
    stages.criterion,
    stages.minute - stay_windows.index_minute AS minute,
    stages.stage
FROM kidney_stages AS stages
INNER JOIN stay_windows ON stages.stay_id = stay_windows.stay_id
WHERE
    (stages.minute >= stay_windows.start_minute OR stages.criterion = 'dialysis')
    AND stages.minute <= stay_windows.index_minute + stay_windows.observed_minutes
    AND stages.known_minute <= stay_windows.end_minute
    AND stands_at(stages.replaced_minute, stay_windows.end_minute)
