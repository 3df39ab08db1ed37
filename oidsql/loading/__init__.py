"""From readers to the keyed, checked `input_*` tables."""
