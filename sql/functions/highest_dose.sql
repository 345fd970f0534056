-- The highest dose of the drug $1 in a group of infusions: unknown if it ran at no known dose, and 0
-- if it did not run and $2 says that we would have seen it.
SELECT
    CASE
        WHEN bool_or(drug = $1) THEN max(dose) FILTER (WHERE drug = $1)
        WHEN $2 THEN 0
    END
