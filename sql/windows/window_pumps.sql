-- Every drug that ran by pump at some time in the window, and its class.
SELECT DISTINCT stay_windows.stay_id, stay_windows.window_name, infusions.drug, terms.class
FROM infusions
INNER JOIN (SELECT * FROM vocabulary WHERE kind = 'infusion') AS terms ON infusions.drug = terms.name
INNER JOIN stay_windows ON infusions.stay_id = stay_windows.stay_id
WHERE
    infusions.continuous
    AND infusions.start_minute <= stay_windows.end_minute
    AND infusions.end_minute >= stay_windows.start_minute
