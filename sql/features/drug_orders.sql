-- Where the hospital supplies next to no orders, no order is unknown rather than none.
SELECT
    stay_id,
    window_name,
    seen(drug = 'aspirin', medications_supplied) AS aspirin,  -- Aspirin
    seen(drug = 'clopidogrel', medications_supplied) AS clopidogrel,  -- Clopidogrel
    seen(drug = 'ticagrelor', medications_supplied) AS ticagrelor,  -- Ticagrelor
    seen(drug = 'statin', medications_supplied) AS statin,  -- Statin
    seen(drug = 'beta_blocker', medications_supplied) AS beta_blocker,  -- Beta-blocker
    seen(drug = 'noac', medications_supplied) AS noac,  -- Direct oral anticoagulant
    seen(drug = 'warfarin', medications_supplied) AS warfarin  -- Warfarin
FROM window_stays
LEFT JOIN window_medications USING (stay_id, window_name)
GROUP BY stay_id, window_name
