"""Run and dataset folders, and their atomic replacement."""
