-- object_boxes: the box of each of some objects, under the class that it was annotated with.
-- Grain: one row per `object_id`.
-- Reads: `placed_boxes`
select object_id, min(box_id) as box_id from placed_boxes
where object_id in (select unnest({{ object_ids | literal }}::bigint[]))
group by object_id
