-- A column for each summarised drug. Where the hospital supplies next to no orders, no order is
-- unknown rather than none.
SELECT
    stay_id,
    window_name,
    any_recorded(drug = $drug, $supplied AND medications_supplied) AS drug  -- $label
FROM window_stays
LEFT JOIN window_medications USING (stay_id, window_name)
GROUP BY stay_id, window_name
