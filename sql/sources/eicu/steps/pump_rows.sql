-- The running pumps. A row is a rate at one moment; a rate of 0 is a pump that is off.
SELECT
    records.stay_id,
    infusiondrug.infusionoffset + records.shift AS minute,
    lower(infusiondrug.drugname) AS name,
    number(infusiondrug.drugrate) AS rate,
    coalesce(number(infusiondrug.patientweight), patient.admissionweight) AS weight
FROM infusiondrug
INNER JOIN records ON infusiondrug.patientunitstayid = records.linked_id
INNER JOIN patient ON records.stay_id = patient.patientunitstayid
WHERE
    infusiondrug.infusionoffset BETWEEN records.from_offset AND records.last_offset
    AND coalesce(number(infusiondrug.drugrate), number(infusiondrug.infusionrate)) > 0
