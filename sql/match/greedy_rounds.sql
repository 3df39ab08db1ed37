-- greedy_rounds: the rounds among the pairs that have choices, until no pair is live. Each round settles at least the
-- best detection of each chain, so they end, however long the chains are.
-- Grain: a row for each pair in each round that it is live in.
-- Reads: the first round, and any later one
with recursive last_round as (
    select * from ({{ first }}) as first_round
    union all
    select * from ({{ later }}) as later_round
)

select * from last_round
