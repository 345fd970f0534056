-- The items, with one name for the tables of both systems.
SELECT itemid, label, unitname, regexp_replace(linksto, '_(cv|mv)$', '') AS linksto
FROM d_items
