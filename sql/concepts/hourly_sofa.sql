-- SOFA on arrival and at each whole hour in the unit, from the worst that was known of the last 24 h.
-- A system with no finding counts as 0.
WITH lengths AS (
    SELECT stay_id, hour_of(least(unit_ends.end_minute, chart_periods.last_minute), 0) AS last_hour
    FROM chart_periods
    INNER JOIN unit_ends USING (stay_id)
),

spells AS (
    SELECT
        stay_id,
        sofa_spells.organ,
        sofa_spells.points,
        sofa_spells.first_hour,
        least(sofa_spells.last_hour, lengths.last_hour) AS last_hour
    FROM sofa_spells
    INNER JOIN lengths USING (stay_id)
    UNION ALL
    SELECT stay_id, NULL, 0, 0, last_hour FROM lengths
),

systems AS (
    SELECT
        stay_id,
        hours.hour,
        max(CASE WHEN organ = 'respiration' THEN points ELSE 0 END) AS respiration,
        max(CASE WHEN organ = 'coagulation' THEN points ELSE 0 END) AS coagulation,
        max(CASE WHEN organ = 'liver' THEN points ELSE 0 END) AS liver,
        max(CASE WHEN organ = 'cardiovascular' THEN points ELSE 0 END) AS cardiovascular,
        max(CASE WHEN organ = 'cns' THEN points ELSE 0 END) AS cns,
        max(CASE WHEN organ = 'renal' THEN points ELSE 0 END) AS renal
    FROM spells
    CROSS JOIN generate_series(spells.first_hour, spells.last_hour) AS hours (hour)
    GROUP BY stay_id, hours.hour
)

SELECT
    stay_id,
    CAST(60 * hour AS DOUBLE) AS known_minute,
    respiration + coagulation + liver + cardiovascular + cns + renal AS sofa,
    respiration,
    coagulation,
    liver,
    cardiovascular,
    cns,
    renal
FROM systems
