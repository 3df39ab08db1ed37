"""The metric. `pipeline.py` lists its steps, and `protocols.py` declares what each protocol chooses."""
