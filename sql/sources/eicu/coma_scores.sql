-- The Glasgow Coma Scale from nurses' charts and from examinations. Parts are added only within one
-- entry. Nothing marks a tube, so `intubated` is left to the ventilation evidence (NULL) unless the
-- entry says that drugs made scoring impossible.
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
    INNER JOIN records ON physicalexam.patientunitstayid = records.part_id
    WHERE
        physicalexam.physicalexamoffset BETWEEN records.first_offset AND records.last_offset
        AND physicalexam.physicalexampath LIKE '%/Neurologic/GCS/%'
        AND physicalexam.physicalexampath NOT LIKE '%/Mental Status/%'
),

scored AS (
    SELECT stay_id, minute, examiner, part, value, number(value) AS points
    FROM noted
)

SELECT
    stay_id,
    minute,
    coalesce(
        min(points) FILTER (WHERE part = 'total' AND points BETWEEN 3 AND 15),
        min(points) FILTER (WHERE part = 'eyes' AND points BETWEEN 1 AND 4)
        + min(points) FILTER (WHERE part = 'verbal' AND points BETWEEN 1 AND 5)
        + min(points) FILTER (WHERE part = 'motor' AND points BETWEEN 1 AND 6)
    ) AS total,
    nullif(bool_or(lower(value) LIKE 'unable to score%'), FALSE) AS intubated
FROM scored
GROUP BY stay_id, minute, examiner
