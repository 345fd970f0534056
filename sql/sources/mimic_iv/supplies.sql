-- The tables that each hospital supplies. MIMIC-IV is one hospital, which supplies them all.
SELECT
    totals.site,
    windows.window_name,
    kinds.kind,
    totals.stays,
    CAST(NULL AS BIGINT) AS stays_with_rows,
    TRUE AS supplied
FROM (SELECT site, count(*) AS stays FROM unit_stays GROUP BY site) AS totals
CROSS JOIN windows
CROSS JOIN (VALUES ('infusions'), ('medications'), ('fluids')) AS kinds (kind)
