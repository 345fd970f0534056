-- The flowsheet's cells. A row's own volume is its cell, as the totals repeat on every row of a
-- charting time. The pattern of highest priority says what a cell holds.
WITH cells AS (
    SELECT
        records.stay_id,
        intakeoutput.intakeoutputoffset + records.shift AS minute,
        intakeoutput.intakeoutputoffset BETWEEN records.first_offset AND records.kidney_offset
            AS in_reach,
        intakeoutput.cellpath,
        intakeoutput.cellvaluenumeric AS ml,
        -intakeoutput.dialysistotal AS dialysed_ml
    FROM intakeoutput
    INNER JOIN records ON intakeoutput.patientunitstayid = records.linked_id
    WHERE
        intakeoutput.intakeoutputoffset
        BETWEEN records.from_offset AND greatest(records.to_offset, records.kidney_offset)
),

kinds AS (
    SELECT paths.cellpath, eicu_fluids.kind, eicu_fluids.priority
    FROM (SELECT DISTINCT cellpath FROM cells) AS paths
    INNER JOIN eicu_fluids ON lower(paths.cellpath) LIKE lower(eicu_fluids.pattern)
    QUALIFY
        row_number() OVER (
            PARTITION BY paths.cellpath ORDER BY eicu_fluids.priority DESC, eicu_fluids.kind
        ) = 1
)

SELECT
    cells.stay_id,
    cells.minute,
    cells.in_reach,
    cells.cellpath,
    kinds.kind,
    kinds.priority,
    cells.ml,
    cells.dialysed_ml
FROM cells
LEFT JOIN kinds ON cells.cellpath = kinds.cellpath
