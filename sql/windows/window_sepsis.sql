-- Sepsis and septic shock that began in this stay and were known by the window's end. A diagnosis that
-- was coded at discharge can stand in for the infection.
-- known with whole_admission: after_window
-- known with infection_from_diagnoses: assumed_preexisting
WITH syndromes AS (
    SELECT stay_id, 'septic_shock' AS syndrome, minute, known_minute, replaced_minute FROM septic_shocks
    UNION ALL
    SELECT stay_id, 'sepsis' AS syndrome, minute, known_minute, NULL FROM sepsis_onsets
)

SELECT
    stay_windows.stay_id,
    stay_windows.window_name,
    syndromes.syndrome,
    min(syndromes.known_minute - stay_windows.index_minute) AS minute
FROM syndromes
INNER JOIN stay_windows ON syndromes.stay_id = stay_windows.stay_id
WHERE
    syndromes.minute <= stay_windows.end_minute
    AND syndromes.known_minute <= stay_windows.history_minute
    AND stands_at(syndromes.replaced_minute, stay_windows.end_minute)
GROUP BY stay_windows.stay_id, stay_windows.window_name, syndromes.syndrome
