"""The compiled simulation. It reads and writes only arrays, and knows no file or name. Start at `step.py`."""
