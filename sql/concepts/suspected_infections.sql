-- Suspected infection (Seymour et al., 2016): an antibiotic with a culture in the next 24 h, or a
-- culture with an antibiotic in the next 72 h. It dates from the earlier, and is known at the later.
-- One that began over 24 h before the stay cannot meet a SOFA in the unit.
WITH pairs AS (
    SELECT
        antibiotics.stay_id,
        least(antibiotics.minute, cultures.minute) AS minute,
        greatest(antibiotics.minute, cultures.minute) AS known_minute
    FROM listed_orders AS antibiotics
    INNER JOIN cultures ON antibiotics.stay_id = cultures.stay_id
    INNER JOIN unit_ends ON antibiotics.stay_id = unit_ends.stay_id
    WHERE
        antibiotics.drug = 'antibiotic'
        AND cultures.minute - antibiotics.minute BETWEEN -72 * 60 AND 24 * 60
        AND antibiotics.minute <= unit_ends.end_minute
        AND (antibiotics.minute >= 0 OR NOT $antibiotics_in_icu_only)
    QUALIFY
        row_number() OVER (PARTITION BY antibiotics.stay_id, antibiotics.minute ORDER BY cultures.minute)
        = 1 OR NOT $first_culture_only
)

SELECT stay_id, minute, min(known_minute) AS known_minute
FROM pairs
WHERE minute >= -24 * 60
GROUP BY stay_id, minute
