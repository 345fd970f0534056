-- The links of the stays whose charts are read, with the limits as offsets of the linked unit stay.
SELECT
    links.stay_id,
    links.part_id,
    links.shift,
    followed.shortest_minute,
    links.from_minute - links.shift AS from_offset,
    greatest(links.from_minute, followed.first_minute) - links.shift AS first_offset,
    followed.last_minute - links.shift AS last_offset,
    greatest(followed.last_minute, followed.history_minute) - links.shift AS to_offset
FROM links
INNER JOIN followed ON links.stay_id = followed.stay_id
