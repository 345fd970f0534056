-- When each kind of drug was first both ordered and due in this admission. Two orders in five have
-- no name, so the drug's code is matched too.
WITH orders AS (
    SELECT
        records.stay_id,
        coalesce(medication.drugname, '') AS name,
        coalesce(medication.drughiclseqno, 0) AS hicl,
        min(
            greatest(medication.drugorderoffset, medication.drugstartoffset, records.from_offset)
            + records.shift
        ) AS minute
    FROM medication
    INNER JOIN records ON medication.patientunitstayid = records.part_id
    WHERE
        medication.drugordercancelled IS DISTINCT FROM 'Yes'
        AND coalesce(medication.drugorderoffset, medication.drugstartoffset) IS NOT NULL
    GROUP BY records.stay_id, medication.drugname, medication.drughiclseqno
),

names AS (
    SELECT DISTINCT spellings.name, spellings.hicl, drugs.drug
    FROM (SELECT DISTINCT name, hicl FROM orders) AS spellings
    INNER JOIN drugs ON lower(spellings.name) LIKE lower(drugs.pattern) OR spellings.hicl = drugs.hicl
)

SELECT orders.stay_id, names.drug, min(orders.minute) AS known_minute
FROM orders
INNER JOIN names ON orders.name = names.name AND orders.hicl = names.hicl
GROUP BY orders.stay_id, names.drug
