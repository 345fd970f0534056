-- The outputs and pumps that no list names, with the stays that have each.
SELECT DISTINCT stay_id, 'fluids' AS kind, split_part(cellpath, '|Output (ml)|', 2) AS label
FROM flowsheet_cells
WHERE priority = 0
UNION ALL
SELECT DISTINCT stay_id, 'infusions' AS kind, name AS label
FROM pump_rows
WHERE name NOT IN (SELECT name FROM infusion_names)
