-- How many stays have each label of a fluid, an infusion or a drug order that no list matched.
WITH labels AS (
    SELECT stay_id, kind, label FROM unmatched_labels
    UNION
    SELECT
        orders.stay_id,
        'medications' AS kind,
        coalesce(orders.name, 'HICL ' || CAST(orders.hicl AS TEXT)) AS label
    FROM orders
    LEFT JOIN drug_names
        ON coalesce(orders.name, '') = drug_names.name AND coalesce(orders.hicl, 0) = drug_names.hicl
    WHERE drug_names.drug IS NULL
)

SELECT kind, label, count(*) AS stays
FROM labels
WHERE label IS NOT NULL
GROUP BY kind, label
