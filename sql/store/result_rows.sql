-- A stretch of a result table, in the order of its key.
select * from {{ relation }}
where {{ order[0] }} between {{ first }} and {{ last }}
order by {{ order | join(", ") }}
