-- The infusions that a stay's chart could not show, as no list has an item of theirs for it.
SELECT stay_id, stay_windows.window_name, unlisted_infusions.drug AS unlisted
FROM unlisted_infusions
INNER JOIN stay_windows USING (stay_id)
