-- A column for each summarised infusion or class of them.
SELECT
    stay_id,
    window_name,
    unless_unlisted(
        any_recorded($infusion IN (drug, class), $supplied AND infusions_supplied), $infusion
    ) AS infusion_infusion  -- $label, by infusion
FROM window_stays
LEFT JOIN window_pumps USING (stay_id, window_name)
LEFT JOIN window_unlisted USING (stay_id, window_name)
GROUP BY stay_id, window_name
