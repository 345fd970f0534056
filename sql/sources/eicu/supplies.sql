-- Whether each hospital supplies each table, judged from all its stays' rows inside the window.
-- parameter: min_supply_share = 0.05; An eICU hospital supplies a table if this share of its stays
--   have a row in the window
WITH first_rows AS (
    SELECT patientunitstayid AS stay_id, 'infusions' AS kind, min(infusionoffset) AS minute
    FROM infusiondrug
    WHERE infusionoffset >= -60 * $lookback_hours
    GROUP BY patientunitstayid
    UNION ALL
    SELECT patientunitstayid, 'medications' AS kind, min(greatest(drugorderoffset, drugstartoffset))
    FROM medication
    WHERE greatest(drugorderoffset, drugstartoffset) >= -60 * $lookback_hours
    GROUP BY patientunitstayid
    UNION ALL
    SELECT patientunitstayid, 'fluids' AS kind, min(intakeoutputoffset)
    FROM intakeoutput
    WHERE intakeoutputoffset >= 0
    GROUP BY patientunitstayid
),

counted AS (
    SELECT unit_stays.site, windows.window_name, first_rows.kind, count(*) AS stays_with_rows
    FROM first_rows
    INNER JOIN unit_stays ON first_rows.stay_id = unit_stays.stay_id
    INNER JOIN windows ON first_rows.minute <= coalesce(windows.minutes, unit_stays.unit_minutes)
    GROUP BY unit_stays.site, windows.window_name, first_rows.kind
)

SELECT
    totals.site,
    windows.window_name,
    kinds.kind,
    totals.stays,
    coalesce(counted.stays_with_rows, 0) AS stays_with_rows,
    coalesce(counted.stays_with_rows >= $min_supply_share * totals.stays, FALSE) AS supplied
FROM (SELECT site, count(*) AS stays FROM unit_stays GROUP BY site) AS totals
CROSS JOIN windows
CROSS JOIN (VALUES ('infusions'), ('medications'), ('fluids')) AS kinds (kind)
LEFT JOIN counted
    ON
        totals.site = counted.site
        AND windows.window_name = counted.window_name
        AND kinds.kind = counted.kind
