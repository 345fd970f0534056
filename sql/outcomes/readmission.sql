-- A return to intensive care in the same hospital admission. ICU stays that follow on are one, and
-- step-down is time outside. It is unknown for a stay that did not end with the patient alive.
SELECT
    stays.stay_id,
    CASE
        WHEN stays.intensive AND stands_at(stays.death_minute, stays.icu_minutes)
            AND stays.icu_minutes IS NOT NULL
            THEN flag(count(later.stay_id) > count(contiguous_stays.linked_id))
    END AS icu_readmission  -- Readmission to the ICU
FROM stays
LEFT JOIN stays AS later
    ON
        stays.admission_id = later.admission_id
        AND stays.stay_order < later.stay_order
        AND later.intensive
LEFT JOIN contiguous_stays
    ON stays.stay_id = contiguous_stays.stay_id AND later.stay_id = contiguous_stays.linked_id
GROUP BY stays.stay_id, stays.intensive, stays.death_minute, stays.icu_minutes
