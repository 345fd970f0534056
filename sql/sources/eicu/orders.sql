-- When each drug order of this admission was both ordered and due. Two orders in five
-- have a code but no name. One that was stopped before it was due never began; a stop of 0 is unknown.
SELECT
    records.stay_id,
    medication.drugname AS name,
    medication.drughiclseqno AS hicl,
    greatest(medication.drugorderoffset, medication.drugstartoffset, records.from_offset)
    + records.shift AS minute,
    medication.routeadmin AS route
FROM medication
INNER JOIN records ON medication.patientunitstayid = records.linked_id
WHERE
    medication.drugordercancelled IS DISTINCT FROM 'Yes'
    AND coalesce(medication.drugorderoffset, medication.drugstartoffset) IS NOT NULL
    AND coalesce(nullif(medication.drugstopoffset, 0) >= medication.drugstartoffset, TRUE)
