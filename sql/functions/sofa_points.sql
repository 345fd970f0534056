-- SOFA's points for the input $1 at the value $2 (Vincent et al., 1996). A drug that ran earns at least
-- its lowest band.
SELECT
    CASE
        WHEN $1 = 'supported_pao2fio2' AND $2 < 200 THEN CASE WHEN $2 < 100 THEN 4 ELSE 3 END
        WHEN $1 IN ('pao2fio2', 'supported_pao2fio2')
            THEN CASE WHEN $2 < 300 THEN 2 WHEN $2 < 400 THEN 1 ELSE 0 END
        WHEN $1 = 'platelets' THEN CASE
            WHEN $2 < 20 THEN 4 WHEN $2 < 50 THEN 3 WHEN $2 < 100 THEN 2 WHEN $2 < 150 THEN 1 ELSE 0
        END
        WHEN $1 = 'bilirubin_total' THEN CASE
            WHEN $2 < 1.2 THEN 0 WHEN $2 < 2 THEN 1 WHEN $2 < 6 THEN 2 WHEN $2 < 12 THEN 3 ELSE 4
        END
        WHEN $1 = 'mbp' THEN CASE WHEN $2 < 70 THEN 1 ELSE 0 END
        WHEN $1 IN ('norepinephrine', 'epinephrine') THEN CASE WHEN $2 > 0.1 THEN 4 ELSE 3 END
        WHEN $1 = 'dopamine' THEN CASE WHEN $2 > 15 THEN 4 WHEN $2 > 5 THEN 3 ELSE 2 END
        WHEN $1 = 'dobutamine' THEN 2
        WHEN $1 = 'gcs' THEN CASE
            WHEN $2 < 6 THEN 4 WHEN $2 < 10 THEN 3 WHEN $2 < 13 THEN 2 WHEN $2 < 15 THEN 1 ELSE 0
        END
        WHEN $1 = 'creatinine' THEN CASE
            WHEN $2 < 1.2 THEN 0 WHEN $2 < 2 THEN 1 WHEN $2 < 3.5 THEN 2 WHEN $2 < 5 THEN 3 ELSE 4
        END
        WHEN $1 = 'urine_per_day' THEN CASE WHEN $2 < 200 THEN 4 WHEN $2 < 500 THEN 3 ELSE 0 END
    END
