"""Runs SQL: the connection, steps and their runner, the partitioner, workers and working files."""
