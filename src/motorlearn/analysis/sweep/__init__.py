"""Any model over a grid: the plan, its chunks, their running totals and the result."""
