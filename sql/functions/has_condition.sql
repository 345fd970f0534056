-- Whether a group of window_conditions holds the condition $1; unknown if nothing was assessed.
SELECT any_recorded(condition = $1, condition = 'assessed')
