"""The search for weak slices, which `oidsql find` runs."""
