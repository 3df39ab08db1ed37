"""Frozen values that every other package shares. Nothing here reads a file or runs SQL."""
