-- The Glasgow Coma Scale from nurses' charts and from examinations. Parts are added only within one
-- entry. Few mark a tube, so `intubated` is mostly left to the ventilation evidence (NULL).
WITH noted AS (
    SELECT
        stay_id,
        minute,
        'nurse' AS examiner,
        CASE
            WHEN item IN ('GCS Total', 'Score (Glasgow Coma Scale)') THEN 'total'
            WHEN item IN ('Eyes', 'Best Eye Response', 'Eye Opening') THEN 'eyes'
            WHEN item IN ('Motor', 'Best Motor Response', 'Motor Response') THEN 'motor'
            ELSE 'verbal'
        END AS part,
        split_part(value, '-', 1) AS value
    FROM nurse_rows
    WHERE item IN (
        'GCS Total', 'Score (Glasgow Coma Scale)', 'Eyes', 'Best Eye Response', 'Eye Opening',
        'Motor', 'Best Motor Response', 'Motor Response',
        'Verbal', 'Best Verbal Response', 'Verbal Response'
    )
    UNION ALL
    SELECT
        records.stay_id,
        physicalexam.physicalexamoffset + records.shift AS minute,
        'doctor' AS examiner,
        CASE
            WHEN physicalexam.physicalexampath LIKE '%/Eyes Score/%' THEN 'eyes'
            WHEN physicalexam.physicalexampath LIKE '%/Motor Score/%' THEN 'motor'
            WHEN physicalexam.physicalexampath LIKE '%/Verbal Score/%' THEN 'verbal'
            ELSE 'total'
        END AS part,
        physicalexam.physicalexamvalue AS value
    FROM physicalexam
    INNER JOIN records ON physicalexam.patientunitstayid = records.linked_id
    WHERE
        physicalexam.physicalexamoffset BETWEEN records.from_offset AND records.last_offset
        AND physicalexam.physicalexampath LIKE '%/Neurologic/GCS/%'
        AND physicalexam.physicalexampath NOT LIKE '%/Mental Status/%'
),

scored AS (
    SELECT stay_id, minute, examiner, part, value, number(value) AS points
    FROM noted
),

entries AS (
    SELECT
        stay_id,
        minute,
        min(points) FILTER (WHERE part = 'eyes' AND points BETWEEN 1 AND 4) AS eyes,
        min(points) FILTER (WHERE part = 'verbal' AND points BETWEEN 1 AND 5) AS verbal,
        min(points) FILTER (WHERE part = 'motor' AND points BETWEEN 1 AND 6) AS motor,
        min(points) FILTER (WHERE part = 'total' AND points BETWEEN 3 AND 15) AS total,
        nullif(bool_or(lower(value) = 'trached or intubated' AND NOT $plain_ventilation_signs), FALSE)
            AS intubated,
        coalesce(bool_or(lower(value) LIKE 'unable to score%'), FALSE) AS unscorable
    FROM scored
    GROUP BY stay_id, minute, examiner
)

SELECT
    stay_id,
    minute,
    eyes,
    verbal,
    motor,
    coalesce(total, eyes + verbal + motor) AS total,
    intubated,
    unscorable
FROM entries
