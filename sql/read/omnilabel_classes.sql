-- omnilabel_classes: OmniLabel's descriptions as classes. Only this exact type is free-form.
-- Grain: a row for each description.
-- Reads: the descriptions
select
    label,
    name,
    if((info ->> 'type') = 'object_description', 'free-form', 'category') as description_type
from ({{ rows }}) as descriptions
