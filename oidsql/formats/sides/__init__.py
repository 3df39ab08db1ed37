"""Readers of the side files."""
