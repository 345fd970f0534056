-- The listed items, and CareVue's others by their labels. Nurses typed thousands of those, from the
-- id 40000 up, and no list could name them all. The rules are those of MIMIC-IV's list: what passed
-- outside the ICU is apart, and totals, flushes, washes and peritoneal exchanges are no volume.
WITH typed AS (
    SELECT
        itemid,
        linksto,
        lower(label) AS label,
        regexp_matches(lower(label), '(^|[^a-z])([oei][.]?r|e[.]?d|ew|osh|(cc|f)[0-9]+)([^a-z]|$)')
        OR regexp_matches(lower(label), 'pacu|vicu|angio|cath ?lab|floor|farr|pre.admi|procedure')
            AS elsewhere,
        regexp_matches(lower(label), '(^|[^a-z])(ca)?p[.]?d([^a-z]|$)|peritoneal dial|dial.*ate')
            AS peritoneal
    FROM item_dictionary
    WHERE itemid BETWEEN 40000 AND 219999
),

outputs AS (
    SELECT
        itemid,
        CASE
            WHEN
                elsewhere OR peritoneal
                OR regexp_matches(label, '/k|kg|total|24hr|flush|flh|irrig|repl[ae]|resid|fee?d|via ')
                OR regexp_matches(label, ' in$|intake|indwell|cardiac|calcium|kcl|citrate|crystal')
                OR regexp_matches(label, '^bm|enfamil|neocate|meds|golytely|vanco|gastrograf|^ns')
                OR regexp_matches(label, 'strength|contrast|portagen|^ssc|cc/h')
                THEN 'not_volume'
            WHEN regexp_matches(label, 'nephrostomy|(true|real) urine') THEN 'catheter_urine'
            WHEN label LIKE 'urine%' THEN 'urine'
            WHEN regexp_matches(label, 'd[iy]a?y?al|dyal|ultrafil|^hd |effluent') THEN 'dialysis'
            WHEN
                regexp_matches(label, 'drain|dr[an]?g|chest|pleur|ntesis|tap|jp|pouch|fistula|ostomy')
                OR regexp_matches(label, 'stool|gastric|emesis|vomit|rectal|[no]gt|^peg')
                OR regexp_matches(label, 'vac|^[gjt][ .-]?tube')
                THEN 'other_output'
        END AS name
    FROM typed
    WHERE linksto = 'outputevents'
),

labelled AS (
    SELECT itemid, 'output' AS role, replace(name, 'dialysis', 'other_output') AS name FROM outputs
    UNION ALL
    SELECT itemid, 'dialysis', name FROM outputs WHERE name = 'dialysis'
    UNION ALL
    SELECT
        itemid,
        'input',
        CASE
            WHEN regexp_matches(label, 'citrate|^acd') THEN 'circuit'
            WHEN
                peritoneal
                OR regexp_matches(label, 'u[/.]o|(^| )h?uop?( |$)|ebl|out?put|ascit|blood loss|waste')
                OR regexp_matches(label, 'resid|irrig|bladder|^cbi|foley|prisma|cvv|crrt|ph[aeo]re?sis')
                OR label = 'replacement fluid'
                THEN 'not_volume'
            WHEN elsewhere AND label NOT LIKE 'free water%' THEN 'theatre'
            WHEN regexp_matches(label, 'rbc|ffp|cryo|platelet|cell ?saver|^blood$|blood products')
                THEN 'blood'
        END
    FROM typed
    WHERE linksto = 'inputevents'
    UNION ALL
    SELECT
        itemid,
        'infusion',
        CASE
            WHEN regexp_matches(label, 'protonix|pantopra') THEN 'ppi'
            WHEN regexp_matches(label, 'precedex|dexmedet') THEN 'dexmedetomidine'
            WHEN label LIKE 'nimbex%' THEN 'cisatracurium'
            WHEN label LIKE 'ketamine%' THEN 'ketamine'
            WHEN label LIKE 'bumex%' THEN 'loop_diuretic'
            WHEN label LIKE 'vasopressin%' THEN 'vasopressin'
        END
    FROM typed
    WHERE linksto = 'inputevents'
)

SELECT itemid, role, name, added_in
FROM mimic_iii_items
UNION ALL
SELECT itemid, role, labelled.name, NULL
FROM labelled
LEFT JOIN mimic_iii_items AS listed USING (itemid, role)
WHERE labelled.name IS NOT NULL AND listed.name IS NULL
