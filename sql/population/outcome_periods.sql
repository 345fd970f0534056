-- Takes the place of `chart_periods` for outcomes: the table's stays, each to the end of its admission.
SELECT stay_id, first_minute, shortest_minute, last_minute, history_minute, kidney_minute
FROM cohort_periods
INNER JOIN members USING (stay_id)
