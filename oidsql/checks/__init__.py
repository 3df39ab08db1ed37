"""Refusals and warnings that keep a wrong number from passing silently."""
