"""One module for each group of measurements. Each has a `measure`, which run.py lists."""
