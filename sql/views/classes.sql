-- classes: Every class, with its name and its place in the hierarchy.
select * exclude (class_key) from keyed_classes
