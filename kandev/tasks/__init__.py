"""Create, start, move, stop and archive tasks."""
