-- What lets the stages leave out a join, and the ranking tasks, the largest first.
select
    (select count(*) > 0 from scope_images where exclusion is not null and detection_count > 0) as excludes_images,
    (select count(*) > 0 from scope_classes where exclusion is not null) as excludes_classes,
    (select max(place) from lineage where is_upward) as last_place,
    (
        select list(bucket order by detections desc, bucket)
        from (
            select bucket, sum(detection_count) as detections
            from scope_classes
            inner join input_classes using (class_key)
            group by bucket
        ) as buckets
    ) as buckets
