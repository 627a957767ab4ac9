"""What agents cost: totals, reports and the CSV export."""
