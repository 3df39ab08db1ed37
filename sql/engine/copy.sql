-- copy: working files are read once or twice, so they are written for speed, not for size.
-- Grain: none: it writes a file.
-- Reads: the query
copy (
{{ query }}
) to {{ destination | literal }} ( -- noqa: PRS
{% if split_by %}
    partition_by ({{ split_by }}),
    overwrite,
{% endif %}
    format parquet,
    compression uncompressed,
    dictionary_size_limit 0,
    write_bloom_filter false
)
