-- export: a query's rows, safe to hand to another program: text that a spreadsheet would run gets an apostrophe, and
-- JSON gets no NaN.
-- Grain: none: it writes a file.
-- Reads: `exported`
{% macro as_text(value) -%}
if(regexp_matches({{ value }}, '^[=+@\t\r-]') and try_cast({{ value }} as double) is null, '''' || {{ value }}, {{ value }})
{%- endmacro %}
copy (
    select
{% for name, type in columns %}
    {% set column = "column_" ~ loop.index %}
    {% if format == "csv" and (type == "VARCHAR" or type.startswith("ENUM") or type == "JSON") %}
        {{ as_text(column ~ "::varchar") }}
    {% elif format == "json" and type in ("DOUBLE", "FLOAT") %}
        if(isfinite({{ column }}), {{ column }}, null)
    {% else %}
        {{ column }}
    {% endif %}
            as {{ (("'" if format == "csv" and name[:1] in "=+@\t\r-" else "") ~ name) | identifier }}{{ "," if not loop.last }}
{% endfor %}
    from exported as numbered ({% for _ in columns %}column_{{ loop.index }}{{ ", " if not loop.last }}{% endfor %})
) to {{ destination | literal }} (format {{ format }}{{ ", array true" if format == "json" }}, use_tmp_file false) -- noqa: PRS
