-- Volumes in and out, at the time they were charted: there is no start to prorate by.
WITH volumes AS (
    SELECT records.stay_id, cells.kind, cells.cell_offset + records.shift AS minute, cells.ml
    FROM flowsheet_cells AS cells
    INNER JOIN records ON cells.part_id = records.part_id
    WHERE
        cells.kind IS NOT NULL
        AND cells.cell_offset BETWEEN records.first_offset AND records.last_offset
        -- Many stays chart no intake, and a zero beside a urine entry is no evidence of none.
        AND (cells.ml <> 0 OR cells.kind = 'urine' AND cells.ml = 0)
)

SELECT stay_id, kind, minute AS start_minute, minute AS end_minute, ml
FROM volumes
UNION ALL
-- Once intake is charted, no row of blood products means that none was given.
SELECT stay_id, 'blood' AS kind, min(minute) AS start_minute, min(minute) AS end_minute, 0 AS ml
FROM volumes
WHERE kind = 'intake' AND minute >= 0
GROUP BY stay_id
