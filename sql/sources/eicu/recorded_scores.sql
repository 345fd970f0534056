-- APACHE IV and version IVa's risk of death in hospital, for the stay's first 24 h. -1 is missing.
WITH recorded AS (
    SELECT
        chart_periods.stay_id,
        scores.score,
        CASE
            WHEN scores.score = 'apache_iv' THEN results.apachescore
            WHEN regexp_matches(results.predictedhospitalmortality, '^[0-9]*[.]?[0-9]+([eE]-[0-9]+)?$')
                THEN CAST(results.predictedhospitalmortality AS DOUBLE)
        END AS value
    FROM apachepatientresult AS results
    INNER JOIN chart_periods ON results.patientunitstayid = chart_periods.stay_id
    CROSS JOIN (VALUES ('apache_iv'), ('apache_iv_prob')) AS scores (score)
    WHERE results.apacheversion = 'IVa'
)

SELECT stay_id, score, 1440 AS known_minute, value
FROM recorded
WHERE value >= 0
