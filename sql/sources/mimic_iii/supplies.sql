-- Many CareVue admissions have no prescriptions at all, so `admission_facts` judges those stay by stay.
SELECT 'mimic-iii' AS site, window_name, kind, stays, stays_with_rows, supplied
FROM usual_supplies
WHERE kind <> 'medications'
