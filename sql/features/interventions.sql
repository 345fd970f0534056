-- Procedures of this admission. Grafts are the arteries bypassed, a lower bound where a code says
-- "four or more", and unknown after a CABG that gives no number.
SELECT
    stay_id,
    window_name,
    seen(procedure = 'cabg', TRUE) AS cabg,  -- CABG in this admission
    CASE
        WHEN bool_or(procedure = 'cabg') THEN sum(arteries) ELSE 0
    END AS grafts,  -- Number of grafts
    seen(procedure = 'valve_surgery', TRUE) AS valve_surgery,  -- Valve surgery in this admission
    seen(procedure = 'pci', TRUE) AS pci,  -- PCI in this admission
    seen(procedure IN ('dialysis', 'crrt'), TRUE) AS dialysis,  -- Dialysis of any kind
    seen(procedure = 'crrt', TRUE) AS crrt  -- Continuous renal replacement
FROM window_stays
LEFT JOIN window_procedures USING (stay_id, window_name)
GROUP BY stay_id, window_name
