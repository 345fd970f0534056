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
    stay_id,
    hour,
    max(CASE WHEN name = $measure THEN value END) AS measure,
    max(CASE WHEN name = 'gcs' THEN value END) AS gcs,
    max(CASE WHEN name = 'ventilated' THEN 1 ELSE 0 END) AS ventilated,
    max(CASE WHEN name = 'norepinephrine_equivalent' THEN value END) AS norepinephrine_equivalent,
    max(fluids.urine) AS urine_output,
    max(fluids.cumulative_intake) AS cumulative_intake,
    max(hourly_sofa.sofa) AS sofa,
    max(hourly_sofa.respiration) AS sofa_respiration,
    max(hourly_sofa.coagulation) AS sofa_coagulation,
    max(hourly_sofa.liver) AS sofa_liver,
    max(hourly_sofa.cardiovascular) AS sofa_cardiovascular,
    max(hourly_sofa.cns) AS sofa_cns,
    max(hourly_sofa.renal) AS sofa_renal,
    max(hours.sepsis3) AS sepsis3,
    max(CASE WHEN name = 'aki_stage' THEN value END) AS aki_stage
FROM hours
LEFT JOIN hourly_sofa USING (stay_id, known_minute)
LEFT JOIN window_hourly_fluids AS fluids USING (stay_id, hour)
LEFT JOIN window_hourly_values USING (stay_id, hour)
GROUP BY stay_id, hour
