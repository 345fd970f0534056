-- The unit stays under which the followed stays' rows are filed.
SELECT DISTINCT part_id
FROM records
