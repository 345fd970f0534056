-- Times to an event, from time zero. Survival ends at death or at the end of follow-up, and is unknown
-- where a source stops at discharge.
SELECT
    stay_id,
    CASE
        WHEN followed_minute IS NOT NULL
            THEN greatest(least(any_death_minute, followed_minute) - index_minute, 0) / 1440
    END AS survival_days,  -- Time to death or the end of follow-up [days]
    CASE WHEN any_death_minute <= followed_minute THEN 1 WHEN followed_minute IS NOT NULL THEN 0 END
        AS died,  -- Death during follow-up
    CASE WHEN discharge_minute IS NOT NULL THEN greatest(discharge_minute - index_minute, 0) / 1440 END
        AS hospital_days  -- Time to discharge or death in hospital [days]
FROM follow_up
