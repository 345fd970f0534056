-- At each urine entry in the unit, the mL an hour over the last 6, 12 and 24 h. A volume covers the time
-- since the entry before, so a rate is over the fewest entries that cover its hours. The first entry,
-- one after a gap of over 12 h, and a void that was only counted cover an unknown time or volume: the
-- clock starts again there. So it does where bladder irrigant leaves less than nothing.
-- Without a catheter, so does a zero after a gap of 6 h or more: it shows that nothing was charted, and
-- would alone make a stage of kidney injury.
WITH entries AS (
    SELECT
        fluids.stay_id,
        fluids.end_minute AS minute,
        exact_sum(CASE WHEN fluids.kind = 'irrigant' THEN -fluids.ml ELSE fluids.ml END) AS ml,
        bool_or(fluids.kind = 'unmeasured_urine' OR fluids.ml NOT BETWEEN measures.low AND measures.high)
            AS unmeasured,
        bool_or(fluids.kind = 'catheter_urine') AS by_catheter
    FROM fluids
    INNER JOIN measures ON fluids.kind = measures.measure
    INNER JOIN unit_ends ON fluids.stay_id = unit_ends.stay_id
    WHERE
        fluids.kind IN ('urine', 'catheter_urine', 'irrigant', 'unmeasured_urine')
        AND fluids.end_minute BETWEEN 0 AND unit_ends.end_minute
    GROUP BY fluids.stay_id, fluids.end_minute
),

spaced AS (
    SELECT entries.*, minute - lag(minute) OVER (PARTITION BY stay_id ORDER BY minute) AS gap
    FROM entries
),

runs AS (
    SELECT
        spaced.*,
        max(CASE
            WHEN unmeasured OR ml < 0 OR coalesce(gap > 720, TRUE) THEN minute
            WHEN ml = 0 AND gap >= 360 AND NOT by_catheter THEN minute
        END) OVER (PARTITION BY stay_id ORDER BY minute) AS run_minute
    FROM spaced
)

SELECT
    stay_id,
    minute,
    CASE WHEN minute - run_minute >= 360 THEN 60 * sum(ml) OVER six / sum(gap) OVER six END AS over_6h,
    CASE WHEN minute - run_minute >= 720 THEN 60 * sum(ml) OVER twelve / sum(gap) OVER twelve END
        AS over_12h,
    CASE WHEN minute - run_minute >= 1440 THEN 60 * sum(ml) OVER whole / sum(gap) OVER whole END
        AS over_24h
FROM runs
WINDOW
    six AS (PARTITION BY stay_id ORDER BY minute RANGE BETWEEN 359.999 PRECEDING AND CURRENT ROW),
    twelve AS (PARTITION BY stay_id ORDER BY minute RANGE BETWEEN 719.999 PRECEDING AND CURRENT ROW),
    whole AS (PARTITION BY stay_id ORDER BY minute RANGE BETWEEN 1439.999 PRECEDING AND CURRENT ROW)
