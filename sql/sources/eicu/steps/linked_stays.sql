-- The unit stays under which the followed stays' rows are filed.
SELECT DISTINCT linked_id
FROM records
