-- The sum of the vasopressors that ran together, as mcg/kg/min of norepinephrine (Goradia's formula).
-- It is unknown while one runs at an unknown dose. A rate that was only noted, with no end, holds until
-- the drug's next one, for up to an hour. Sums are in millionths, so that they return to exactly 0.
WITH rates AS (
    SELECT
        stay_id,
        drug,
        start_minute,
        end_minute,
        CAST(rounded(1e6 * max(dose) * factors.factor, 0) AS BIGINT) AS millionths
    FROM doses
    LEFT JOIN (
        VALUES
        ('norepinephrine', 1), ('epinephrine', 1), ('phenylephrine', 0.1), ('dopamine', 0.01),
        ('vasopressin', 2.5), ('angiotensin', 10)
    ) AS factors (drug, factor) USING (drug)
    WHERE class = 'vasopressor' AND continuous AND drug <> 'unnamed_vasopressor'
    GROUP BY stay_id, drug, start_minute, end_minute, factors.factor
),

spells AS (
    SELECT
        stay_id,
        millionths,
        start_minute,
        CASE
            WHEN end_minute > start_minute THEN end_minute
            ELSE least(
                start_minute + 60,
                lead(start_minute) OVER (PARTITION BY stay_id, drug ORDER BY start_minute, end_minute)
            )
        END AS end_minute
    FROM rates
),

changes AS (
    SELECT
        stay_id,
        CASE WHEN sides.side = 1 THEN start_minute ELSE end_minute END AS minute,
        sum(sides.side * coalesce(millionths, 0)) AS millionths,
        sum(sides.side * flag(millionths IS NULL)) AS unknown_doses,
        sum(sides.side) AS drugs
    FROM spells
    CROSS JOIN (VALUES (1), (-1)) AS sides (side)
    GROUP BY stay_id, CASE WHEN sides.side = 1 THEN start_minute ELSE end_minute END
),

totals AS (
    SELECT
        stay_id,
        minute,
        lead(minute) OVER in_order AS end_minute,
        sum(drugs) OVER in_order AS drugs,
        sum(unknown_doses) OVER in_order AS unknown_doses,
        CAST(sum(millionths) OVER in_order AS DOUBLE) / 1e6 AS dose
    FROM changes
    WINDOW in_order AS (PARTITION BY stay_id ORDER BY minute)
)

SELECT
    stay_id,
    minute AS start_minute,
    end_minute,
    minute AS known_minute,
    CASE WHEN unknown_doses = 0 THEN dose END AS dose
FROM totals
WHERE drugs > 0
