-- Every unit stay, with no criteria.
SELECT stay_id
FROM stays
