-- Sepsis and septic shock. They are unknown where nothing would show an infection, and shock also where
-- nothing would show a septic patient's vasopressors.
-- known with whole_admission: after_window
-- known with infection_from_diagnoses: assumed_preexisting
-- known: in_window
WITH judged AS (
    SELECT
        stay_id,
        window_name,
        infusions_supplied,
        any_recorded(
            syndrome = 'sepsis',
            CASE
                WHEN $infection_from_diagnoses THEN assessed.stay_id IS NOT NULL
                ELSE $has_cultures AND medications_supplied
            END
        ) AS sepsis,
        bool_or(syndrome = 'septic_shock') AS shock
    FROM window_stays
    LEFT JOIN window_sepsis USING (stay_id, window_name)
    LEFT JOIN (SELECT * FROM window_conditions WHERE condition = 'assessed') AS assessed
        USING (stay_id, window_name)
    GROUP BY stay_id, window_name, infusions_supplied
)

SELECT
    stay_id,
    window_name,
    sepsis AS sepsis3,  -- Sepsis
    CASE WHEN shock THEN 1 WHEN sepsis = 0 OR (sepsis = 1 AND infusions_supplied) THEN 0 END
        AS septic_shock  -- Septic shock
FROM judged
