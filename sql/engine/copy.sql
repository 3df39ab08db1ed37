-- copy: working files are read once or twice, so they are written for speed, not for size. A dictionary pays
-- only for a few values, such as reasons, which it reads back ten times as fast.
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
    dictionary_size_limit 64,
    write_bloom_filter false
)
