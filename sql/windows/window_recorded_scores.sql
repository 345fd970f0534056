-- The scores that the database itself holds, once the time that they cover has passed.
SELECT stay_windows.stay_id, stay_windows.window_name, scores.score, scores.value
FROM recorded_scores AS scores
INNER JOIN stay_windows ON scores.stay_id = stay_windows.stay_id
WHERE scores.known_minute <= stay_windows.end_minute
