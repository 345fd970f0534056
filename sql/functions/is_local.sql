-- Whether an order with the name $1 and the route $2 is for the skin, eye, ear, nose or rectum, or for
-- a line or a circuit. Routes are free text, so the others cannot be listed.
SELECT
    regexp_matches(
        lower(coalesce($2, '')),
        '^(tp|top|td|ex|ou|od|os|nu|in$|pr$|re$|rec|rtl|vg|vag|inh|neb|irr)'
    )
    OR regexp_matches(lower(coalesce($2, '')), 'eye|ear|oph|nare|nasal|nostril')
    OR regexp_matches(
        lower(coalesce($1, '') || ' ' || coalesce($2, '')),
        'crea|oint|ophth|otic |topical|rectal|enema|flush|dwell|lock|priming|dialys|iabp| 10 units?/ml'
    )
