-- APACHE IV as the database itself holds it, to compare a model with. It covers the first 24 h.
-- role: comparator
SELECT
    stay_id,
    window_name,
    max(value) FILTER (WHERE score = 'apache_iv') AS apache_iv,  -- APACHE IV, as recorded [points]
    max(value) FILTER (WHERE score = 'apache_iv_prob') AS apache_iv_prob  -- APACHE IVa risk of death
FROM window_recorded_scores
GROUP BY stay_id, window_name
