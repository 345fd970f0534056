-- Every unit stay, with no criteria.
-- population: patients in intensive care
SELECT stay_id
FROM stays
