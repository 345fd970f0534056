-- The unit stays under which the charts that are read are filed.
SELECT DISTINCT linked_id
FROM records
