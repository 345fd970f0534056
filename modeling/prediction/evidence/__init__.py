"""The analyses of a developed model that fit it again."""
