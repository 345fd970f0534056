-- Each stay's first known sepsis (Sepsis-3): a SOFA of 2 or more from 48 h before a suspected infection
-- to 24 h after it. The SOFA before the illness is taken as 0. Onset is the first such hour, and it is
-- known once the infection is suspected too.
WITH episodes AS (
    SELECT
        infections.stay_id,
        infections.minute AS infection_minute,
        min(hourly_sofa.known_minute) AS minute,
        greatest(infections.known_minute, min(hourly_sofa.known_minute)) AS known_minute
    FROM suspected_infections AS infections
    INNER JOIN hourly_sofa ON infections.stay_id = hourly_sofa.stay_id
    WHERE
        hourly_sofa.sofa >= 2
        AND hourly_sofa.known_minute - infections.minute BETWEEN -48 * 60 AND 24 * 60
    GROUP BY infections.stay_id, infections.minute, infections.known_minute
)

SELECT stay_id, minute, known_minute, infection_minute
FROM episodes
QUALIFY row_number() OVER (PARTITION BY stay_id ORDER BY known_minute, minute, infection_minute) = 1
