-- The links of the stays whose charts are read, with the limits as offsets of the linked unit stay.
SELECT
    links.stay_id,
    links.linked_id,
    links.shift,
    chart_periods.shortest_minute,
    links.from_minute - links.shift AS from_offset,
    greatest(links.from_minute, chart_periods.first_minute) - links.shift AS first_offset,
    chart_periods.last_minute - links.shift AS last_offset,
    greatest(chart_periods.last_minute, chart_periods.history_minute) - links.shift AS to_offset,
    chart_periods.kidney_minute - links.shift AS kidney_offset
FROM links
INNER JOIN chart_periods ON links.stay_id = chart_periods.stay_id
