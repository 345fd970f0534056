-- Signs of the support in use. eICU has no dependable start or end (an end of 0 means unknown), and
-- care plans are rewritten only on a change, so a sign lapses after 24 h. Hours are therefore rough.
-- The treatment list is copied from note to note, so a treatment that is listed again does not undo a
-- sign that it had ended. Staff also give speech or an oxygen flow to some who have a tube, so the
-- weakest signs do not count within 2 h of a ventilator's.
WITH meanings AS (
    SELECT DISTINCT spellings.evidence, spellings.entry, patterns.support, patterns.priority
    FROM (SELECT DISTINCT evidence, entry FROM support_rows) AS spellings
    INNER JOIN eicu_support AS patterns
        ON spellings.evidence = patterns.evidence AND lower(spellings.entry) LIKE lower(patterns.pattern)
),

signs AS (
    SELECT
        noted.stay_id,
        noted.minute,
        noted.evidence,
        meanings.support,
        meanings.priority,
        max(noted.minute) FILTER (WHERE meanings.support IN ('none', 'no_tube'))
            OVER (PARTITION BY noted.stay_id ORDER BY noted.minute) AS last_ended,
        min(noted.minute) OVER (PARTITION BY noted.stay_id, noted.evidence, meanings.support)
            AS first_noted,
        max(noted.minute)
            FILTER (WHERE meanings.support = 'invasive' AND noted.evidence IN ('ventilator', 'device'))
            OVER (PARTITION BY noted.stay_id ORDER BY noted.minute) AS last_ventilated
    FROM support_rows AS noted
    INNER JOIN meanings ON noted.evidence = meanings.evidence AND noted.entry = meanings.entry
)

SELECT stay_id, support, minute AS start_minute, minute + 1440 AS end_minute, priority
FROM signs
WHERE
    CASE
        WHEN $plain_ventilation_signs THEN priority <> 0
        WHEN priority = 0 THEN coalesce(minute - last_ventilated > 120, TRUE)
        WHEN evidence = 'treatment' THEN coalesce(last_ended <= first_noted, TRUE)
        ELSE TRUE
    END
