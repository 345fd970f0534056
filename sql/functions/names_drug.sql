-- Whether the name $1 fits the pattern $2. A pattern with no wildcard is a word of the name.
SELECT
    CASE
        WHEN replace($2, '%', '') <> $2 THEN lower($1) LIKE lower($2)
        ELSE
            ' ' || regexp_replace(lower($1), '[^a-z0-9]+', ' ', 'g') || ' '
            LIKE '% ' || trim(regexp_replace(lower($2), '[^a-z0-9]+', ' ', 'g')) || ' %'
    END
