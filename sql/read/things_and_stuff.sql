-- things_and_stuff: the categories, with their isthing flag as the group that some figures are a mean over.
-- Grain: that of the rows.
-- Reads: a source
select * replace (if(frequency = 1, 'thing', 'stuff') as frequency) from ({{ rows }}) as categories
