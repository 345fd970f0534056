-- Every value that a severity score may band. The extremes of a measure are enough, except for
-- temperature, where OASIS gives 35 °C more points than 33 °C.
WITH banded AS (
    SELECT stay_id, window_name, measure, lowest, highest
    FROM window_summaries
    WHERE measure IN (
        'heart_rate', 'sbp', 'mbp', 'resp_rate', 'platelets', 'wbc', 'bilirubin_total',
        'creatinine', 'bun', 'potassium', 'sodium', 'bicarbonate', 'inr', 'paco2', 'bands'
    )
),

inputs AS (
    SELECT stay_id, window_name, measure AS input, lowest AS value FROM banded
    UNION ALL
    SELECT stay_id, window_name, measure, highest FROM banded
    UNION ALL
    SELECT stay_id, window_name, measure, value FROM window_measurements WHERE measure = 'temperature'
    UNION ALL
    SELECT stay_id, window_name, 'gcs', gcs_min FROM consciousness
    UNION ALL
    SELECT stay_id, window_name, 'urine_per_day', urine_per_day FROM window_volumes
    UNION ALL
    SELECT stay_id, window_name, CASE WHEN supported THEN 'supported_pao2fio2' ELSE 'pao2fio2' END, ratio
    FROM window_gases
    UNION ALL
    SELECT stay_id, window_name, drug, max(scored_dose(dose, dose_above))
    FROM window_infusions
    WHERE continuous
    GROUP BY stay_id, window_name, drug
    UNION ALL
    SELECT stay_id, window_name, 'ventilated', ventilated FROM breathing_support
    UNION ALL
    SELECT stay_id, window_name, 'supported', greatest(ventilated, noninvasive_ventilation)
    FROM breathing_support
    UNION ALL
    SELECT stay_id, window_name, 'age', age FROM window_stays
    UNION ALL
    SELECT stay_id, window_name, 'pre_icu_minutes', pre_icu_minutes FROM window_stays
)

SELECT stay_id, window_name, input, value
FROM inputs
WHERE value IS NOT NULL
