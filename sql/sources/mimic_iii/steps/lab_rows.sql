-- Laboratory rows, linked by patient and time. They have no time of reporting, so a delay is assumed:
-- nine results in ten had reached the demo's charts by then. A specimen is all that was taken at one
-- time. Its type, 50800, is given under MIMIC-IV's id, and is arterial only if nothing says otherwise.
-- parameter: lab_delay_minutes = 120; On MIMIC-III, a result is taken as reported this long after
--   its sample
-- parameter: gas_delay_minutes = 15; The same for the blood gas analyser's results
WITH taken AS (
    SELECT
        clocks.*,
        labevents.itemid,
        labevents.value,
        labevents.valueuom,
        coalesce(labevents.valuenum, assay_limit(labevents.value)) AS result,
        minutes_between(clocks.intime, labevents.charttime) AS minute
    FROM labevents
    INNER JOIN clocks ON labevents.subject_id = clocks.subject_id
    WHERE
        labevents.itemid IN (
            SELECT itemid FROM measure_items WHERE place = 'mimic_iii_lab' UNION SELECT 50800
        )
        AND minutes_between(clocks.intime, labevents.charttime) <= clocks.kidney_minute
        AND (
            labevents.itemid IN (SELECT itemid FROM measure_items WHERE for_kidneys)
            OR minutes_between(clocks.intime, labevents.charttime)
            BETWEEN clocks.first_minute AND clocks.last_minute
        )
)

SELECT
    taken.stay_id,
    taken.itemid,
    taken.minute AS specimen_id,
    FALSE AS arterial,
    taken.result * coalesce(conversions.factor, 1) AS result,
    below_limit(taken.value) AS below,
    taken.minute,
    taken.minute
    + CASE WHEN taken.itemid BETWEEN 50800 AND 50828 THEN $gas_delay_minutes ELSE $lab_delay_minutes END
        AS known_minute
FROM taken
LEFT JOIN conversions
    ON
        CAST(taken.itemid AS TEXT) = conversions.item
        AND lower(taken.valueuom) = lower(conversions.stated_unit)
WHERE taken.itemid <> 50800
UNION ALL
SELECT
    stay_id, 52033, minute AS specimen_id, bool_and(value = 'ART'), NULL, FALSE,
    minute, minute + $gas_delay_minutes
FROM taken
WHERE itemid = 50800
GROUP BY stay_id, minute
