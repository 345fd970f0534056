-- The system of SOFA that the input $1 belongs to.
SELECT
    CASE
        WHEN $1 IN ('pao2fio2', 'supported_pao2fio2') THEN 'respiration'
        WHEN $1 = 'platelets' THEN 'coagulation'
        WHEN $1 = 'bilirubin_total' THEN 'liver'
        WHEN $1 IN ('mbp', 'norepinephrine', 'epinephrine', 'dopamine', 'dobutamine')
            THEN 'cardiovascular'
        WHEN $1 = 'gcs' THEN 'cns'
        WHEN $1 IN ('creatinine', 'urine_per_day') THEN 'renal'
    END
