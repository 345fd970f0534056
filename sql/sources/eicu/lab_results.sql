-- Results in their measures' units. One that is revised stands until its revision is entered.
-- Hospitals differ on the sign of a base excess or deficit, so it is turned where the pH and PaCO2 of
-- the same report give clearly the opposite (Van Slyke's equation).
-- Some hospitals file counts of white cells under the names of their percentages. The unit shows it.
-- Without one, neutrophils and lymphocytes that together are under 40 are not percentages.
WITH reports AS (
    SELECT
        stay_id,
        minute,
        known_minute,
        max(value) FILTER (WHERE labname = 'pH' AND value BETWEEN 6.5 AND 8) AS ph,
        max(value) FILTER (WHERE labname = 'paCO2') AS paco2,
        max(value) FILTER (WHERE labname = '-polys')
        + max(value) FILTER (WHERE labname = '-lymphs') AS commonest_cells
    FROM lab_rows
    WHERE labname IN ('pH', 'paCO2', '-polys', '-lymphs')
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
        starts_with(lab_rows.labname, '-') AND CASE
            WHEN regexp_matches(lab_rows.stated_unit, '%') THEN FALSE
            WHEN regexp_matches(lab_rows.stated_unit, '^(k|th|1000|x? *10[^0])') THEN TRUE
            ELSE coalesce(reports.commonest_cells < 40, FALSE)
        END AS is_cell_count,
        CASE
            -- Ionised calcium is meant to be in mg/dL, but a value under 2 is already in mmol/L.
            WHEN items.measure = 'ionized_calcium' AND lab_rows.value < 2 THEN lab_rows.value
            WHEN lab_rows.labname = 'Base Deficit' THEN abs(lab_rows.value) * items.factor
            ELSE lab_rows.value * coalesce(stated.factor, items.factor)
        END AS value,
        CASE
            WHEN items.measure = 'base_excess'
                THEN 0.93 * (0.0307 * paco2 * power(10, ph - 6.1) - 24.4 + 14.8 * (ph - 7.4))
        END AS expected
    FROM lab_rows
    INNER JOIN measure_items AS items ON lab_rows.labname = items.item
    LEFT JOIN conversions AS stated
        ON lab_rows.labname = stated.item AND lab_rows.stated_unit = lower(stated.stated_unit)
    LEFT JOIN reports
        ON
            CASE
                WHEN items.measure = 'base_excess' OR starts_with(lab_rows.labname, '-')
                    THEN lab_rows.stay_id
            END = reports.stay_id
            AND lab_rows.minute = reports.minute
            AND lab_rows.known_minute = reports.known_minute
    WHERE items.place = 'eicu_lab' AND items.counted AND lab_rows.value IS NOT NULL
)

SELECT
    stay_id,
    CASE WHEN is_cell_count THEN replace(measure, '_percent', '') ELSE measure END AS measure,
    minute,
    known_minute,
    lead(known_minute) OVER (
        PARTITION BY stay_id, converted.measure, labname, is_cell_count, minute
        ORDER BY known_minute, labid
    ) AS replaced_minute,
    fallback,
    below,
    CASE WHEN abs(value - expected) > abs(value + expected) + 4 THEN -value ELSE value END AS value
FROM converted
WHERE NOT (is_cell_count AND measure = 'bands')
