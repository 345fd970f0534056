-- Cumulative fluid intake at each whole hour of the longest window, up to a week, while in the unit.
SELECT stay_id, hour, coalesce(cumulative_intake, 0) AS cumulative_intake
FROM window_hourly_fluids
INNER JOIN window_volumes USING (stay_id, window_name)
WHERE hour BETWEEN 1 AND 168 AND window_volumes.intake IS NOT NULL
