-- The text $1 as a number, or NULL if it is not one. A closing percent sign is allowed.
SELECT
    CASE
        WHEN regexp_matches($1, '^-?([0-9]{1,15}[.]?[0-9]{0,20}|[.][0-9]{1,20}) ?%?$')
            THEN CAST(rtrim($1, ' %') AS DOUBLE)
    END
