-- facts: what lets the stages leave out a join, and the ranking tasks, the largest first.
-- Grain: one row.
-- Reads: `scope_images`, `scope_classes`, `input_classes`, `lineage`
select
    (select count(*) > 0 from scope_images where exclusion is not null and detection_count > 0) as excludes_images,
    (select count(*) > 0 from scope_classes inner join input_classes using (class_key) where exclusion is not null and detection_count > 0) as excludes_classes,
    (select max(place) from lineage where is_upward) as last_place,
    (
        select list([bucket, first_class, last_class] order by detections desc, bucket)
        from (
            select bucket, min(class_key) as first_class, max(class_key) as last_class, sum(detection_count) as detections
            from scope_classes
            inner join input_classes using (class_key)
            group by bucket
        ) as buckets
    ) as buckets
