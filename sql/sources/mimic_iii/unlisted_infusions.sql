-- An infusion, or a class, that has items in only one system is unknown for the other system's stays.
WITH listed AS (
    SELECT
        CASE WHEN sides.as_class THEN terms.class ELSE terms.name END AS drug,
        items.itemid < 220000 AS in_carevue
    FROM item_roles AS items
    INNER JOIN vocabulary AS terms ON items.name = terms.name AND items.role = terms.kind
    CROSS JOIN (VALUES (FALSE), (TRUE)) AS sides (as_class)
),

one_sided AS (
    SELECT drug, bool_or(in_carevue) AS in_carevue
    FROM listed
    WHERE drug IS NOT NULL
    GROUP BY drug
    HAVING count(DISTINCT in_carevue) = 1
)

SELECT stay_id, one_sided.drug
FROM clocks
INNER JOIN icu_stays USING (stay_id)
INNER JOIN one_sided ON icu_stays.in_carevue = (NOT one_sided.in_carevue)
