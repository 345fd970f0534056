-- Spells of invasive or non-invasive ventilation that do not overlap.
-- A charted sign holds until the next sign or until it lapses, and never reaches back in time, so
-- the part of an episode before any hour does not depend on what was charted later. A sign of
-- `no_tube`, such as speech, ends invasive ventilation but says nothing about a mask.
WITH signs AS (
    SELECT stay_id, support, start_minute, end_minute
    FROM ventilation
    WHERE priority IS NOT NULL
    QUALIFY
        row_number() OVER (
            PARTITION BY stay_id, start_minute ORDER BY priority DESC, support, end_minute DESC
        ) = 1
),

spans AS (
    SELECT
        signs.stay_id,
        CASE WHEN signs.support = kinds.support THEN signs.support ELSE 'none' END AS support,
        signs.start_minute,
        least(
            signs.end_minute,
            lead(signs.start_minute)
                OVER (PARTITION BY signs.stay_id, kinds.support ORDER BY signs.start_minute)
        ) AS end_minute
    FROM signs
    CROSS JOIN (VALUES ('invasive'), ('noninvasive')) AS kinds (support)
    WHERE signs.support <> 'no_tube' OR kinds.support = 'invasive'
    UNION ALL
    SELECT stay_id, support, start_minute, end_minute
    FROM ventilation
    WHERE priority IS NULL AND end_minute >= start_minute
),

marked AS (
    SELECT
        stay_id,
        support,
        start_minute,
        end_minute,
        start_minute <= max(end_minute) OVER (
            PARTITION BY stay_id, support
            ORDER BY start_minute, end_minute
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS continues
    FROM spans
    WHERE support <> 'none'
),

numbered AS (
    SELECT
        stay_id,
        support,
        start_minute,
        end_minute,
        sum(CASE WHEN continues THEN 0 ELSE 1 END)
            OVER (PARTITION BY stay_id, support ORDER BY start_minute) AS episode
    FROM marked
)

SELECT
    stay_id,
    support,
    min(start_minute) AS start_minute,
    max(end_minute) AS end_minute
FROM numbered
GROUP BY stay_id, support, episode
