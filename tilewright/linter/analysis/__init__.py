"""What rules work out from events: bounds, the causes of faults, GM writes and copy patterns."""
