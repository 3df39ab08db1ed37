"""Run and dataset folders."""
