-- Whether each hospital supplies each table, judged from all its stays' rows inside the window.
WITH noted AS (
    SELECT patientunitstayid AS stay_id, 'infusions' AS kind, infusionoffset AS minute
    FROM infusiondrug
    UNION ALL
    SELECT
        patientunitstayid AS stay_id,
        'medications' AS kind,
        greatest(drugorderoffset, drugstartoffset) AS minute
    FROM medication
    UNION ALL
    SELECT part_id AS stay_id, kind, cell_offset AS minute
    FROM flowsheet_cells
    WHERE kind IN ('intake', 'urine') AND ml > 0
),

first_rows AS (
    SELECT stay_id, kind, min(minute) AS minute
    FROM noted
    WHERE minute >= -60 * $lookback_hours
    GROUP BY stay_id, kind
),

counted AS (
    SELECT
        unit_stays.site,
        windows.window_name,
        kinds.kind,
        count(*) AS stays,
        count(*) FILTER (
            WHERE first_rows.minute <= coalesce(windows.minutes, unit_stays.unit_minutes)
        ) AS stays_with_rows
    FROM unit_stays
    CROSS JOIN (VALUES ('infusions'), ('medications'), ('intake'), ('urine')) AS kinds (kind)
    LEFT JOIN first_rows ON unit_stays.stay_id = first_rows.stay_id AND kinds.kind = first_rows.kind
    CROSS JOIN windows
    GROUP BY unit_stays.site, windows.window_name, kinds.kind
)

SELECT
    site,
    window_name,
    kind,
    stays,
    stays_with_rows,
    stays_with_rows > 0 AND stays_with_rows >= $min_supply_share * stays AS supplied
FROM counted
