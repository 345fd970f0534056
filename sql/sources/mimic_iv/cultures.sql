-- When each culture was taken, linked by patient because many have no admission id. One with only a date
-- is put at that day's end. Screening swabs and serology show no suspicion.
SELECT DISTINCT
    clocks.stay_id,
    coalesce(
        minutes_between(clocks.intime, microbiologyevents.charttime),
        minutes_between(clocks.intime, microbiologyevents.chartdate)
        + CASE WHEN $any_specimen_as_culture THEN 0 ELSE 1440 END
    ) AS minute
FROM microbiologyevents
INNER JOIN clocks ON microbiologyevents.subject_id = clocks.subject_id
WHERE
    $any_specimen_as_culture
    OR NOT regexp_matches(
        lower(coalesce(microbiologyevents.spec_type_desc, '')),
        '(mrsa|cre) screen|staph aureus swab|infection control|serology|immunology|^blood [(]|stem cell'
    )
