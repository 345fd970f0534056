-- The Glasgow Coma Scale at each chart time. A part that is absent comes from the chart time just
-- before, if that was under 6 h earlier and the patient has not been extubated since; otherwise it
-- counts as normal. "No Response-ETT" is stored with the number 1, like a true lack of response.
WITH components AS (
    SELECT
        chart_rows.stay_id,
        chart_rows.minute,
        max(chart_rows.valuenum) FILTER (WHERE items.name = 'eyes') AS eyes,
        max(chart_rows.valuenum) FILTER (WHERE items.name = 'verbal') AS verbal,
        max(chart_rows.valuenum) FILTER (WHERE items.name = 'motor') AS motor,
        bool_or(coalesce(chart_rows.value = 'No Response-ETT', FALSE))
            FILTER (WHERE items.name = 'verbal') AS tube
    FROM chart_rows
    INNER JOIN mimic_iv_items AS items ON chart_rows.itemid = items.itemid
    WHERE items.role = 'gcs' AND chart_rows.valuenum IS NOT NULL
    GROUP BY chart_rows.stay_id, chart_rows.minute
),

paired AS (
    SELECT
        components.*,
        lag(eyes) OVER in_stay AS last_eyes,
        lag(verbal) OVER in_stay AS last_verbal,
        lag(motor) OVER in_stay AS last_motor,
        lag(tube) OVER in_stay AS last_tube,
        minute - lag(minute) OVER in_stay < 360
        AND NOT coalesce(lag(tube) OVER in_stay AND NOT tube, FALSE) AS carries
    FROM components
    WINDOW in_stay AS (PARTITION BY stay_id ORDER BY minute)
),

completed AS (
    SELECT
        stay_id,
        minute,
        coalesce(eyes, CASE WHEN carries THEN last_eyes END, 4) AS eyes,
        coalesce(verbal, CASE WHEN carries THEN last_verbal END, 5) AS verbal,
        coalesce(motor, CASE WHEN carries THEN last_motor END, 6) AS motor,
        coalesce(tube, carries AND last_tube, FALSE) AS intubated
    FROM paired
)

SELECT
    stay_id,
    minute,
    eyes,
    verbal,
    motor,
    eyes + verbal + motor AS total,
    intubated,
    FALSE AS unscorable
FROM completed
