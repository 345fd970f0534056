-- Results in their measures' units. One that is revised stands until its revision is entered.
-- Hospitals differ on the sign of a base excess or deficit, so it is turned where the pH and PaCO2 of
-- the same report give clearly the opposite (Van Slyke's equation).
WITH gases AS (
    SELECT
        stay_id,
        minute,
        known_minute,
        max(value) FILTER (WHERE labname = 'pH' AND value BETWEEN 6.5 AND 8) AS ph,
        max(value) FILTER (WHERE labname = 'paCO2') AS paco2
    FROM lab_rows
    WHERE labname IN ('pH', 'paCO2')
    GROUP BY stay_id, minute, known_minute
),

converted AS (
    SELECT
        lab_rows.stay_id,
        lab_rows.labid,
        lab_rows.labname,
        lab_rows.minute,
        lab_rows.known_minute,
        lab_rows.below,
        items.measure,
        items.fallback,
        CASE
            -- Ionised calcium is meant to be in mg/dL, but a value under 2 is already in mmol/L.
            WHEN items.measure = 'ionized_calcium' AND lab_rows.value < 2 THEN lab_rows.value
            WHEN lab_rows.labname = 'Base Deficit' THEN abs(lab_rows.value) * items.factor
            ELSE lab_rows.value * coalesce(stated.factor, items.factor)
        END AS value,
        0.93 * (0.0307 * gases.paco2 * power(10, gases.ph - 6.1) - 24.4 + 14.8 * (gases.ph - 7.4))
            AS expected
    FROM lab_rows
    INNER JOIN measure_items AS items ON lab_rows.labname = items.item
    LEFT JOIN conversions AS stated
        ON lab_rows.labname = stated.item AND lab_rows.stated_unit = lower(stated.stated_unit)
    LEFT JOIN gases
        ON
            CASE WHEN items.measure = 'base_excess' THEN lab_rows.stay_id END = gases.stay_id
            AND lab_rows.minute = gases.minute
            AND lab_rows.known_minute = gases.known_minute
    WHERE items.place = 'eicu_lab' AND items.counted AND lab_rows.value IS NOT NULL
)

SELECT
    stay_id,
    measure,
    minute,
    known_minute,
    lead(known_minute) OVER (PARTITION BY stay_id, measure, labname, minute ORDER BY known_minute, labid)
        AS replaced_minute,
    fallback,
    below,
    CASE WHEN abs(value - expected) > abs(value + expected) + 4 THEN -value ELSE value END AS value
FROM converted
