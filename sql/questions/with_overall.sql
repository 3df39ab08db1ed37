-- with_overall: a comparison as one table. Where another figure than the headline was asked for, each row says which it
-- gives.
-- Grain: the overall row, then those of the slice.
-- Reads: the two tables of differences
select 'overall' as scope, {{ headline | literal ~ " as figure, " if figure }}* from ({{ overall }}) as overall
union all by name
select {{ scope | literal }} as scope, {{ figure | literal ~ " as figure, " if figure }}* from ({{ rows }}) as sliced
