-- summary: The protocol's figures.
-- Needs a run.
select
    unnest({{ summary | list | literal }}) as figure,
    unnest({{ summary.values() | list | literal }}::double[]) as value
