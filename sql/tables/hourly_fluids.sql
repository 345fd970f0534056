-- Cumulative fluid intake at each whole hour of the longest window, up to a week, while in the unit.
SELECT
    stay_id,  -- Unit stay
    hour,  -- End of the hour, from time zero [h]
    coalesce(cumulative_intake, 0) AS cumulative_intake  -- Fluid intake since time zero [mL]
FROM window_hourly_fluids
INNER JOIN window_volumes USING (stay_id, window_name)
WHERE hour BETWEEN 1 AND 168 AND window_volumes.intake IS NOT NULL
