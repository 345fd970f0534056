-- Takes the place of `cohort_periods` where a cohort has a step `charts_needed`: only its stays, and
-- only to the end of their time in the unit. The last hour of SOFA may end after that.
SELECT
    stay_id,
    cohort_periods.first_minute,
    cohort_periods.shortest_minute,
    unit_ends.end_minute + 60 AS last_minute,
    unit_ends.end_minute + 60 AS history_minute,
    unit_ends.end_minute + 60 AS kidney_minute
FROM cohort_periods
INNER JOIN unit_ends USING (stay_id)
WHERE stay_id IN (SELECT stay_id FROM charts_needed)
