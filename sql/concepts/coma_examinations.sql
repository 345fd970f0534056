-- Each GCS, with when it was set aside for showing the drugs and not the brain: at once if the entry
-- says so, or if a sedative or a muscle relaxant ran in the 2 h up to it; or once it is known to fall
-- by hour 12 after an operation, in a patient who does not yet speak. With a tube, a verbal score that
-- is 1 or absent is estimated from the eyes and motor scores (Meredith et al., 1998).
-- parameter: gcs_intubated_as_15; In place of the rule about sedation, a GCS taken while intubated
--   counts as 15 (true) or as its plain sum (false)
-- published: gcs_intubated_as_15 = true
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
),

waking AS (
    SELECT coma_scores.stay_id, coma_scores.minute, min(facts.known_minute) AS known_minute
    FROM coma_scores
    INNER JOIN admission_facts AS facts ON coma_scores.stay_id = facts.stay_id
    WHERE facts.fact = 'postoperative' AND coma_scores.minute - facts.minute BETWEEN -360 AND 720
    GROUP BY coma_scores.stay_id, coma_scores.minute
),

estimated AS (
    SELECT
        judged.*,
        coalesce(CAST($gcs_intubated_as_15 AS BOOLEAN) AND (tube OR unscorable), FALSE) AS as_normal,
        CASE
            WHEN $gcs_intubated_as_15 IS NULL AND tube AND coalesce(verbal, 1) = 1
                THEN rounded(-0.3756 + 0.5713 * motor + 0.4233 * eyes, 0)
        END AS estimate
    FROM judged
)

SELECT
    stay_id,
    minute,
    CASE
        WHEN $gcs_intubated_as_15 IS NOT NULL THEN NULL
        WHEN unscorable OR infused THEN minute
        WHEN tube OR coalesce(verbal = 1, total <= 8, FALSE) THEN waking.known_minute
    END AS set_aside_minute,
    CASE WHEN as_normal THEN 15 ELSE coalesce(eyes + motor + estimate, total) END AS gcs,
    CASE WHEN as_normal THEN 4 ELSE eyes END AS eyes,
    CASE WHEN as_normal THEN 5 ELSE coalesce(estimate, verbal) END AS verbal,
    CASE WHEN as_normal THEN 6 ELSE motor END AS motor
FROM estimated
LEFT JOIN waking USING (stay_id, minute)
