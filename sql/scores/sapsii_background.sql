-- SAPS-II's points for chronic disease, of which only the highest counts, and for the admission.
SELECT
    stay_id,
    window_name,
    max(
        CASE condition
            WHEN 'aids' THEN 17
            WHEN 'blood_cancer' THEN 10
            WHEN 'metastatic_cancer' THEN 9
            WHEN 'assessed' THEN 0
        END
    ) AS sapsii_comorbidity_score,  -- SAPS-II: chronic disease [points]
    CASE admission_type
        WHEN 'scheduled surgical' THEN 0
        WHEN 'medical' THEN 6
        ELSE 8
    END AS sapsii_admissiontype_score  -- SAPS-II: admission type [points]
FROM window_admissions
LEFT JOIN window_conditions USING (stay_id, window_name)
GROUP BY stay_id, window_name, admission_type
