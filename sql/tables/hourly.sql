-- A row for each stay and hour of the longest window, with only what was known when that hour ended. A
-- measure is the mean of the readings that became known in the hour. Hour 0 is time zero, with the hours
-- of `lookback_hours`. SOFA is that of the last whole hour from ICU admission.
WITH hours AS (
    SELECT
        window_hours.stay_id,
        window_hours.hour,
        60 * floor(window_hours.index_minute / 60 + window_hours.hour) AS known_minute,
        CASE
            WHEN $has_cultures OR $infection_from_diagnoses
                THEN flag(coalesce(onsets.minute <= 60 * window_hours.hour, FALSE))
        END AS sepsis3
    FROM window_hours
    LEFT JOIN (SELECT * FROM window_sepsis WHERE syndrome = 'sepsis') AS onsets
        USING (stay_id, window_name)
)

SELECT
    stay_id,  -- Unit stay
    hour,  -- End of the hour, from time zero [h]
    max(CASE WHEN name = $measure THEN value END) AS measure,  -- $label, mean [$unit]
    max(CASE WHEN name = 'gcs' THEN value END) AS gcs,  -- Glasgow Coma Scale, lowest [points]
    max(CASE WHEN name = 'ventilated' THEN 1 ELSE 0 END) AS ventilated,  -- Invasive ventilation
    max(CASE WHEN name = 'norepinephrine_equivalent' THEN value END)
        AS norepinephrine_equivalent,  -- Norepinephrine equivalent, highest [mcg/kg/min]
    max(fluids.urine) AS urine_output,  -- Urine output [mL]
    max(fluids.cumulative_intake) AS cumulative_intake,  -- Fluid intake since time zero [mL]
    max(hourly_sofa.sofa) AS sofa,  -- SOFA [points]
    max(hourly_sofa.respiration) AS sofa_respiration,  -- SOFA: respiration [points]
    max(hourly_sofa.coagulation) AS sofa_coagulation,  -- SOFA: coagulation [points]
    max(hourly_sofa.liver) AS sofa_liver,  -- SOFA: liver [points]
    max(hourly_sofa.cardiovascular) AS sofa_cardiovascular,  -- SOFA: circulation [points]
    max(hourly_sofa.cns) AS sofa_cns,  -- SOFA: brain [points]
    max(hourly_sofa.renal) AS sofa_renal,  -- SOFA: kidneys [points]
    max(hours.sepsis3) AS sepsis3,  -- Sepsis
    max(CASE WHEN name = 'aki_stage' THEN value END) AS aki_stage  -- KDIGO stage, highest
FROM hours
LEFT JOIN hourly_sofa USING (stay_id, known_minute)
LEFT JOIN window_hourly_fluids AS fluids USING (stay_id, hour)
LEFT JOIN window_hourly_values USING (stay_id, hour)
GROUP BY stay_id, hour
