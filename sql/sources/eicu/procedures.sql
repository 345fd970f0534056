-- Procedures, from the notes. eICU has no codes and no time of surgery: one is known when first noted,
-- and it led to the stay only if it is that stay's admission diagnosis. The number of grafts comes
-- from the admission form, because apachePredVar gives 3 to everyone who has none entered.
WITH spellings AS (
    SELECT DISTINCT evidence, entry FROM notes
),

meanings AS (
    SELECT spellings.evidence, spellings.entry, patterns.procedure, CAST(NULL AS DOUBLE) AS arteries
    FROM spellings
    INNER JOIN eicu_procedures AS patterns
        ON spellings.evidence = patterns.evidence AND lower(spellings.entry) LIKE lower(patterns.pattern)
    UNION
    SELECT evidence, entry, 'cabg' AS procedure, number(split_part(entry, '|', 4)) AS arteries
    FROM spellings
    WHERE entry LIKE '%|Number of grafts performed|%'
),

noted AS (
    SELECT
        records.stay_id,
        meanings.procedure,
        meanings.arteries,
        greatest(notes.entry_offset, records.from_offset) + records.shift AS known_minute,
        notes.evidence = 'admission_diagnosis' AND records.linked_id = records.stay_id AS led_to_stay
    FROM notes
    INNER JOIN meanings ON notes.evidence = meanings.evidence AND notes.entry = meanings.entry
    INNER JOIN records ON notes.linked_id = records.linked_id
    WHERE records.linked_id = records.stay_id OR meanings.procedure <> 'cabg_as_published'
)

SELECT
    stay_id,
    procedure,
    CAST(arteries AS INTEGER) AS arteries,
    known_minute AS minute,
    known_minute,
    led_to_stay,
    led_to_stay AS principal
FROM noted
-- The form can be filled in for two unit stays; the grafts count once.
QUALIFY
    arteries IS NULL
    OR row_number() OVER (
        PARTITION BY stay_id, arteries IS NULL ORDER BY known_minute, arteries DESC
    ) = 1
