"""Orders the SQL stages: expand, filter, overlap, match, rank and metrics."""
