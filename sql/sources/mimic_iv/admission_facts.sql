-- What kind of admission it was. As on eICU, it is surgical if the patient had an operation: came from
-- recovery, has theatre charted in the first 6 h, had heart surgery, or came in for planned surgery.
-- Surgery is planned if the admission was, or if heart surgery followed a day's wait in hospital, as
-- SAPS-II asks for 24 h of notice. Surgery over a week before does not count.
WITH spells AS (
    SELECT
        clocks.stay_id,
        services.curr_service,
        minutes_between(clocks.intime, services.transfertime) AS start_minute,
        lead(minutes_between(clocks.intime, services.transfertime)) OVER (
            PARTITION BY clocks.stay_id ORDER BY services.transfertime, services.curr_service
        ) AS end_minute
    FROM services
    INNER JOIN clocks ON services.hadm_id = clocks.hadm_id
),

surgical_spells AS (
    SELECT spells.*
    FROM spells
    WHERE (curr_service LIKE '%SURG' OR curr_service = 'ORTHO') AND coalesce(end_minute, 0) >= -7 * 1440
),

planned AS (
    SELECT clocks.stay_id
    FROM clocks
    INNER JOIN admissions ON clocks.hadm_id = admissions.hadm_id
    WHERE admissions.admission_type IN ('ELECTIVE', 'SURGICAL SAME DAY ADMISSION')
),

heart_operations AS (
    SELECT procedures.stay_id, procedures.minute, procedures.known_minute, stays.pre_icu_minutes
    FROM procedures
    INNER JOIN stays ON procedures.stay_id = stays.stay_id
    WHERE
        procedures.procedure IN (SELECT name FROM vocabulary WHERE heart_surgery)
        AND procedures.minute >= -7 * 1440
),

operated AS (
    SELECT stay_id, known_minute FROM heart_operations
    UNION ALL
    SELECT stay_id, 0 FROM moves WHERE minute = 0 AND from_unit = 'PACU'
    UNION ALL
    SELECT stay_id, start_minute
    FROM (
        SELECT stay_id, itemid, start_minute FROM procedure_rows
        UNION ALL
        SELECT stay_id, itemid, start_minute FROM input_rows
    ) AS charted
    WHERE
        itemid IN (SELECT itemid FROM mimic_iv_items WHERE role = 'theatre')
        AND start_minute BETWEEN -1440 AND 360
    UNION ALL
    SELECT stay_id, start_minute
    FROM surgical_spells
    WHERE
        stay_id IN (SELECT stay_id FROM planned)
        OR (curr_service = 'CSURG' AND stay_id IN (SELECT stay_id FROM cardiac_entries WHERE minute = 0))
),

facts AS (
    SELECT stay_id, 'surgical' AS fact, 0 AS minute, known_minute FROM operated
    WHERE NOT $surgical_by_service
    UNION ALL
    SELECT stay_id, 'surgical', 0, start_minute FROM surgical_spells WHERE $surgical_by_service
    UNION ALL
    SELECT stay_id, 'planned', 0, 0 FROM planned
    UNION ALL
    SELECT stay_id, 'planned', 0, known_minute
    FROM heart_operations
    WHERE pre_icu_minutes + minute >= 1440 AND minute = known_minute AND NOT $surgical_by_service
    UNION ALL
    -- Only some patients are under a surgical service yet when they reach the cardiac surgical unit.
    SELECT stay_id, 'postoperative', 0, 0
    FROM surgical_spells
    WHERE start_minute <= 0 AND coalesce(end_minute > 0, TRUE)
    UNION ALL
    SELECT stay_id, 'postoperative', minute, minute AS known_minute FROM cardiac_entries
    UNION ALL
    SELECT entries.stay_id, 'arrived', entries.minute, min(chart_rows.minute)
    FROM cardiac_entries AS entries
    INNER JOIN chart_rows ON entries.stay_id = chart_rows.stay_id AND entries.minute <= chart_rows.minute
    WHERE chart_rows.itemid IN (SELECT itemid FROM measure_items WHERE measure = 'heart_rate')
    GROUP BY entries.stay_id, entries.minute
    UNION ALL
    -- Every admission is coded, so the lack of a code means that nothing was done.
    SELECT stay_id, fact, 0, 0
    FROM clocks
    CROSS JOIN (VALUES ('treatments_listed'), ('reason_given'), ('kidneys_followed')) AS kinds (fact)
)

SELECT stay_id, fact, minute, known_minute
FROM facts
