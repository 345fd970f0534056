-- The one scan of intakeOutput. A row's own volume is its cell: the totals repeat on every row of a
-- charting time, and cells that are themselves totals or counts are no volumes.
WITH cells AS (
    SELECT patientunitstayid, intakeoutputoffset, cellpath, cellvaluenumeric, dialysistotal
    FROM intakeoutput
    WHERE intakeoutputoffset <= (SELECT max(last_offset) FROM records) OR dialysistotal <> 0
),

kinds AS (
    SELECT paths.cellpath, eicu_fluids.kind
    FROM (SELECT DISTINCT cellpath FROM cells) AS paths
    INNER JOIN eicu_fluids ON lower(paths.cellpath) LIKE lower(eicu_fluids.pattern)
    QUALIFY
        row_number() OVER (
            PARTITION BY paths.cellpath ORDER BY eicu_fluids.priority DESC, eicu_fluids.kind
        ) = 1
)

SELECT
    cells.patientunitstayid AS part_id,
    cells.intakeoutputoffset AS cell_offset,
    nullif(kinds.kind, 'not_volume') AS kind,
    cells.cellvaluenumeric AS ml,
    cells.dialysistotal <> 0 AS dialysed
FROM cells
LEFT JOIN kinds ON cells.cellpath = kinds.cellpath
