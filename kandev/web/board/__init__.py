"""The board: columns, cards and new tasks."""
