-- The classes are in codes/vocabulary.csv. Each infusion with a range in codes/measures.csv gets its
-- highest dose, and each other summarised one a yes or no. Where the hospital supplies no infusions,
-- no record of a drug is unknown rather than none.
SELECT
    stay_id,
    window_name,
    seen(class = 'vasopressor', infusions_supplied) AS vasopressor,  -- Vasopressor
    seen(class = 'inotrope', infusions_supplied) AS inotrope,  -- Inotrope
    highest_dose($dose, $supplied AND infusions_supplied) AS dose_max,  -- $label, highest dose [$unit]
    seen(continuous AND $infusion IN (drug, class), $supplied AND infusions_supplied)
        AS infusion_infusion  -- $label, by infusion
FROM window_stays
LEFT JOIN window_infusions USING (stay_id, window_name)
GROUP BY stay_id, window_name, infusions_supplied
