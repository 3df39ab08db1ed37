-- across_runs: the rows of one view or macro of several runs, with columns matched by name.
-- Grain: that of the view, in each `run`.
-- Reads: the view in each run's schema
{% for run in runs %}
{{ "union all by name" if not loop.first }}
select
    {{ run.name | literal }} as run,
    *{{ " rename (run as %s)" % run.renamed | identifier if run.renamed else "" }}
from {{ run.schema }}.{{ name }}
    {%- if parameters %}({% for name in parameters %}{{ name }} := {{ name }}{{ ", " if not loop.last }}{% endfor %}){% endif +%}
{% endfor %}
