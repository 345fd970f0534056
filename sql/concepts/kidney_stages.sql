-- KDIGO stages of kidney injury, from 48 h before the stay: for each creatinine, for each urine entry
-- with 6 h behind it, and for the start of dialysis. A creatinine is held against each earlier one of
-- the last 7 days, and urine against the first weight. Long-term dialysis withdraws every stage.
-- reads only the measures: creatinine, weight
WITH results AS (
    SELECT stay_id, minute, known_at(minute, known_minute) AS known_minute, replaced_minute, value
    FROM readings
    WHERE measure = 'creatinine' AND minute >= -9 * 1440
),

-- In floating point, 1.1 + 0.3 exceeds 1.4.
pairs AS (
    SELECT
        later.stay_id,
        later.minute,
        greatest(later.known_minute, earlier.known_minute) AS known_minute,
        least(later.replaced_minute, earlier.replaced_minute) AS replaced_minute,
        later.minute - earlier.minute AS minutes_apart,
        later.value,
        rounded(later.value - earlier.value, 6) AS rise,
        rounded(later.value / earlier.value, 6) AS ratio
    FROM results AS later
    INNER JOIN results AS earlier ON later.stay_id = earlier.stay_id
    WHERE later.minute >= -2 * 1440 AND later.minute - earlier.minute BETWEEN 0 AND 7 * 1440
),

weights AS (
    SELECT stay_id, known_minute, value AS kg
    FROM readings
    WHERE measure = 'weight'
    QUALIFY
        row_number() OVER (PARTITION BY stay_id ORDER BY known_minute, replaced_minute DESC, value) = 1
),

staged AS (
    SELECT
        stay_id,
        'creatinine' AS criterion,
        CASE
            WHEN minutes_apart = 0 OR NOT (ratio >= 1.5 OR (rise >= 0.3 AND minutes_apart <= 2880))
                THEN 0
            WHEN ratio >= 3 OR value >= 4 THEN 3
            WHEN ratio >= 2 THEN 2
            ELSE 1
        END AS stage,
        minute,
        known_minute,
        replaced_minute
    FROM pairs
    UNION ALL
    SELECT
        stay_id,
        'urine' AS criterion,
        CASE
            WHEN rounded(over_24h / kg, 6) < 0.3 OR rounded(over_12h, 6) = 0 THEN 3
            WHEN rounded(over_12h / kg, 6) < 0.5 THEN 2
            WHEN rounded(over_6h / kg, 6) < 0.5 THEN 1
            ELSE 0
        END AS stage,
        urine_rates.minute,
        greatest(urine_rates.minute, weights.known_minute) AS known_minute,
        NULL AS replaced_minute
    FROM urine_rates
    INNER JOIN weights USING (stay_id)
    WHERE over_6h IS NOT NULL
    UNION ALL
    SELECT stay_id, 'dialysis', 3, greatest(min(known_minute), 0), greatest(min(known_minute), 0), NULL
    FROM charted_procedures
    WHERE procedure = 'dialysis'
    GROUP BY stay_id
),

end_stage AS (
    SELECT stay_id, min(known_minute) AS known_minute
    FROM conditions
    WHERE condition = 'chronic_dialysis' AND NOT $stage_chronic_dialysis
    GROUP BY stay_id
),

standing AS (
    SELECT
        stay_id,
        staged.criterion,
        staged.stage,
        staged.minute,
        staged.known_minute,
        least(staged.replaced_minute, end_stage.known_minute) AS replaced_minute
    FROM staged
    LEFT JOIN end_stage USING (stay_id)
)

SELECT stay_id, criterion, stage, minute, min(known_minute) AS known_minute, replaced_minute
FROM standing
WHERE stands_at(replaced_minute, known_minute)
GROUP BY stay_id, criterion, stage, minute, replaced_minute
