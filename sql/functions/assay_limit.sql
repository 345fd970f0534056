-- The limit in a result that begins like "<0.01" or "GREATER THAN 70000", or else NULL.
-- Taking the limit keeps a normal troponin from turning into a missing one.
SELECT
    CASE
        WHEN regexp_matches(upper(left($1, 30)), '^([<>]=?|LESS THAN|GREATER THAN) *[.]?[0-9]')
            THEN CAST(
                regexp_replace(
                    replace(left($1, 30), ',', ''), '(?s)^[^0-9.]*([0-9]*[.]?[0-9]+).*$', '\1'
                ) AS DOUBLE
            )
    END
