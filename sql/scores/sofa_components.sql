-- SOFA's systems. Each takes the reading that scores most, and support is judged at each gas.
WITH scored AS (
    SELECT stay_id, window_name, sofa_organ(input) AS organ, sofa_points(input, value) AS points
    FROM score_inputs
)

SELECT
    stay_id,
    window_name,
    max(points) FILTER (WHERE organ = 'respiration') AS sofa_respiration,  -- SOFA: respiration [points]
    max(points) FILTER (WHERE organ = 'coagulation') AS sofa_coagulation,  -- SOFA: coagulation [points]
    max(points) FILTER (WHERE organ = 'liver') AS sofa_liver,  -- SOFA: liver [points]
    max(points) FILTER (WHERE organ = 'cardiovascular')
        AS sofa_cardiovascular,  -- SOFA: circulation [points]
    max(points) FILTER (WHERE organ = 'cns') AS sofa_cns,  -- SOFA: brain [points]
    max(points) FILTER (WHERE organ = 'renal') AS sofa_renal  -- SOFA: kidneys [points]
FROM scored
GROUP BY stay_id, window_name
