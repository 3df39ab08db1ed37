-- summary: The protocol's figures.
-- Grain: one row per `figure`.
-- Reads: nothing
-- Access: needs a run
select
    unnest({{ summary | list | literal }}) as figure,
    unnest({{ summary.values() | list | literal }}::double[]) as value
