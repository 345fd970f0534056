-- Vasoactive drugs, and the highest dose of each infusion with a range in codes/measures.csv. Where the
-- hospital supplies no infusions, no record is unknown rather than none.
SELECT
    stay_id,
    window_name,
    any_recorded(class = 'vasopressor', infusions_supplied) AS vasopressor,  -- Vasopressor
    any_recorded(class = 'inotrope', infusions_supplied) AS inotrope,  -- Inotrope
    unless_unlisted(highest_dose($dose, $supplied AND infusions_supplied), $dose)
        AS dose_max  -- $label, highest dose [$unit]
FROM window_stays
LEFT JOIN window_infusions USING (stay_id, window_name)
LEFT JOIN window_unlisted USING (stay_id, window_name)
GROUP BY stay_id, window_name, infusions_supplied
