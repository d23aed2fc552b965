"""Which series alarm on a day, and which alarms have one cause."""
