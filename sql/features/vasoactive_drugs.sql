-- Phenylephrine, the usual drug after heart surgery, counts as a vasopressor. Where the hospital
-- supplies no infusions, no record of a drug is unknown rather than none.
SELECT
    stay_id,
    window_name,
    seen(drug NOT IN ('dobutamine', 'milrinone'), infusions_supplied) AS vasopressor,  -- Vasopressor
    seen(drug IN ('dobutamine', 'milrinone'), infusions_supplied) AS inotrope,  -- Inotrope
    highest_dose('norepinephrine', infusions_supplied)
        AS norepinephrine_max,  -- Norepinephrine, highest dose [mcg/kg/min]
    highest_dose('epinephrine', infusions_supplied)
        AS epinephrine_max,  -- Epinephrine, highest dose [mcg/kg/min]
    highest_dose('dopamine', infusions_supplied)
        AS dopamine_max,  -- Dopamine, highest dose [mcg/kg/min]
    highest_dose('dobutamine', infusions_supplied)
        AS dobutamine_max,  -- Dobutamine, highest dose [mcg/kg/min]
    highest_dose('phenylephrine', infusions_supplied)
        AS phenylephrine_max,  -- Phenylephrine, highest dose [mcg/kg/min]
    highest_dose('vasopressin', infusions_supplied)
        AS vasopressin_max,  -- Vasopressin, highest dose [units/min]
    highest_dose('milrinone', infusions_supplied)
        AS milrinone_max  -- Milrinone, highest dose [mcg/kg/min]
FROM window_stays
LEFT JOIN window_infusions USING (stay_id, window_name)
GROUP BY stay_id, window_name, infusions_supplied
