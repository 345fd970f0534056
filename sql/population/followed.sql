-- `chart_periods`, under the name that users' sources also know it by.
SELECT stay_id, first_minute, last_minute FROM chart_periods
