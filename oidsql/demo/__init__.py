"""`oidsql demo`."""
