-- Timed evidence from the bedside: a dialysis volume on the flowsheet.
SELECT records.stay_id, 'dialysis' AS event, min(cells.cell_offset + records.shift) AS known_minute
FROM flowsheet_cells AS cells
INNER JOIN records ON cells.part_id = records.part_id
WHERE cells.dialysed AND cells.cell_offset >= records.from_offset
GROUP BY records.stay_id
