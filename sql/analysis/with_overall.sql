{# A comparison as one table. Where another figure than the headline was asked for, each row says which it gives. #}
select 'overall' as scope, {{ rules.headline.name | literal ~ " as figure, " if figure }}* from ({{ overall }}) as overall
union all by name
select {{ scope | literal }} as scope, {{ figure | literal ~ " as figure, " if figure }}* from ({{ rows }}) as sliced
