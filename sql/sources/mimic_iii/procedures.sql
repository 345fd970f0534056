-- Coded procedures of the admission. They have no date, so only the bedside can time one.
-- * Heart surgery is known at the first sign of it in the cardiac surgical unit, or under that service.
--   A sign within 6 h of entering the unit puts the operation at that entry, as on MIMIC-IV. A later one
--   shows that the patient waited there, and is itself the time.
-- * A principal operation is the admission's first return from theatre.
-- With no sign, the stay that it led to is taken to be the first in the cardiac surgical unit or, for
-- other procedures, the admission's first.
WITH handed_over AS (
    SELECT icu_stays.stay_id, min(minutes_between(icu_stays.intime, services.transfertime)) AS minute
    FROM services
    INNER JOIN icu_stays ON services.hadm_id = icu_stays.hadm_id
    WHERE services.curr_service = 'CSURG'
    GROUP BY icu_stays.stay_id
),

placed AS (
    SELECT
        signs.stay_id,
        signs.minute,
        signs.from_theatre,
        max(entries.minute) AS entry_minute,
        bool_or(handed_over.minute <= signs.minute) AS under_surgeons
    FROM operation_signs AS signs
    LEFT JOIN cardiac_entries AS entries
        ON signs.stay_id = entries.stay_id AND entries.minute <= greatest(signs.minute, 0)
    LEFT JOIN handed_over ON signs.stay_id = handed_over.stay_id
    GROUP BY signs.stay_id, signs.minute, signs.from_theatre
),

candidates AS (
    SELECT
        stay_id,
        'heart' AS kind,
        1 AS doubt,
        CASE WHEN minute - entry_minute <= 360 THEN entry_minute ELSE minute END AS minute,
        greatest(minute, entry_minute) AS known_minute
    FROM placed
    WHERE
        minute - entry_minute <= 360
        OR (entry_minute IS NOT NULL AND (from_theatre OR under_surgeons))
        OR (from_theatre AND under_surgeons)
    UNION ALL
    SELECT stay_id, 'principal', 1, CASE WHEN minute <= 360 THEN least(minute, 0) ELSE minute END, minute
    FROM placed
    WHERE from_theatre
    UNION ALL
    SELECT stay_id, 'heart', 2, minute, NULL FROM cardiac_entries
    UNION ALL
    SELECT stay_id, 'heart', 3, 0, NULL FROM handed_over WHERE minute <= 0
    UNION ALL
    SELECT stay_id, kinds.kind, 2, 0, NULL
    FROM icu_stays
    CROSS JOIN (VALUES ('principal'), ('untimed')) AS kinds (kind)
),

chosen AS (
    SELECT stay_id, hadm_id, intime, kind, minute, known_minute
    FROM candidates
    INNER JOIN icu_stays USING (stay_id)
    QUALIFY
        row_number() OVER (
            PARTITION BY hadm_id, kind ORDER BY doubt, intime, stay_id, known_minute, minute
        ) = 1
)

SELECT
    icu_stays.stay_id,
    coded.procedure,
    coded.arteries,
    chosen.minute + minutes_between(icu_stays.intime, chosen.intime) AS minute,
    coalesce(chosen.known_minute + minutes_between(icu_stays.intime, chosen.intime), 1e9)
        AS known_minute,
    coalesce(icu_stays.stay_id = chosen.stay_id, FALSE) AS led_to_stay,
    coded.principal
FROM admission_procedures AS coded
INNER JOIN icu_stays ON coded.hadm_id = icu_stays.hadm_id
LEFT JOIN chosen ON coded.hadm_id = chosen.hadm_id AND coded.kind = chosen.kind
