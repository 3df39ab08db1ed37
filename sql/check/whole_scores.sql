-- whole_scores: whether every score is a whole number.
-- Grain: one row.
-- Reads: `input_detections`
select bool_and(score = floor(score)) as are_whole from input_detections
