-- CareVue's running drugs. A rate holds until the drug's next rate or its stop. Running rates are
-- charted again within 2 h, 99 times in 100, and many series have no stop, so a rate lapses after that.
-- Three items are never per kg, and take the stay's first weight once it is charted. Vasopressin above
-- 1 unit a minute is the hourly rate under the wrong unit.
WITH noted AS (
    SELECT
        inputs.*,
        coalesce(items.name, CAST(inputs.itemid AS TEXT)) AS drug,
        coalesce(inputs.rate > 0 AND NOT inputs.stopped, FALSE) AS runs
    FROM carevue_inputs AS inputs
    LEFT JOIN item_roles AS items ON inputs.itemid = items.itemid AND items.role = 'infusion'
    WHERE inputs.rate IS NOT NULL OR inputs.stopped
),

-- Of the rows at one time, a running rate comes last, and so stands.
spells AS (
    SELECT
        noted.*,
        least(
            minute + 120,
            lead(minute) OVER (PARTITION BY stay_id, drug ORDER BY minute, runs, rate, itemid, rate_unit)
        ) AS end_minute
    FROM noted
),

weights AS (
    SELECT stay_id, minute, valuenum AS kg
    FROM chart_rows
    WHERE
        itemid IN (SELECT itemid FROM mimic_iii_items WHERE role = 'weight')
        AND valuenum BETWEEN 20 AND 300
    QUALIFY row_number() OVER (PARTITION BY stay_id ORDER BY minute, valuenum) = 1
)

SELECT
    spells.stay_id,
    spells.itemid,
    spells.rate,
    CASE
        WHEN spells.itemid IN (30044, 30047, 30127) THEN 'mcg/min'
        WHEN spells.drug = 'vasopressin' AND spells.rate > 1 THEN 'units/hr'
        ELSE replace(
            regexp_replace(regexp_replace(spells.rate_unit, '^u', 'units'), '(min|hr)$', '/\1'),
            'kg', '/kg'
        )
    END AS rate_unit,
    weights.kg,
    spells.minute AS start_minute,
    spells.end_minute
FROM spells
LEFT JOIN weights ON spells.stay_id = weights.stay_id AND spells.minute >= weights.minute
WHERE spells.runs AND spells.end_minute > spells.minute
