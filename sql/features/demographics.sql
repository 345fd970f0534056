-- What is known on arrival. Both databases record an age over 89 as about 91.
SELECT
    stay_id,
    window_name,
    age,  -- Age [years]
    female,  -- Female sex
    race,  -- Race or ethnicity
    unit_type,  -- ICU type
    flag(unit_type = 'cardiac') AS cardiac_unit,  -- Cardiac unit
    pre_icu_minutes / 60 AS pre_icu_hours  -- Time in hospital before time zero [h]
FROM window_stays
