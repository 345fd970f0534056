-- Takes the place of `followed` for outcomes: the table's stays, each to the end of its admission.
SELECT stay_id, first_minute, shortest_minute, last_minute, history_minute
FROM everyone
INNER JOIN members USING (stay_id)
