-- Each GCS, with whether a tube was in, and whether drugs may have lowered it: the entry says so, or
-- a sedative or a muscle relaxant ran in the 2 h up to it. With a tube, a verbal score that is 1 or
-- absent is estimated from the eyes and motor scores (Meredith et al., 1998).
WITH sedated AS (
    SELECT DISTINCT coma_scores.stay_id, coma_scores.minute
    FROM coma_scores
    INNER JOIN infusions ON coma_scores.stay_id = infusions.stay_id
    INNER JOIN (SELECT * FROM vocabulary WHERE kind = 'infusion') AS terms ON infusions.drug = terms.name
    WHERE
        terms.class IN ('sedative', 'muscle_relaxant')
        AND infusions.continuous
        AND coma_scores.minute BETWEEN infusions.start_minute AND infusions.end_minute + 120
),

judged AS (
    SELECT
        coma_scores.*,
        coalesce(coma_scores.intubated, episodes.stay_id IS NOT NULL) AS tube,
        sedated.stay_id IS NOT NULL AS infused
    FROM coma_scores
    LEFT JOIN sedated ON coma_scores.stay_id = sedated.stay_id AND coma_scores.minute = sedated.minute
    LEFT JOIN ventilation_spells AS episodes
        ON
            coma_scores.stay_id = episodes.stay_id
            AND episodes.support = 'invasive'
            AND coma_scores.minute >= episodes.start_minute
            AND coma_scores.minute < episodes.end_minute
)

SELECT
    stay_id,
    minute,
    total,
    tube OR unscorable AS intubated,
    unscorable OR infused AS sedated,
    tube OR coalesce(verbal = 1, total <= 8, FALSE) AS silent,
    coalesce(
        CASE
            WHEN tube AND coalesce(verbal, 1) = 1
                THEN eyes + motor + rounded(-0.3756 + 0.5713 * motor + 0.4233 * eyes, 0)
        END,
        total
    ) AS estimate
FROM judged
