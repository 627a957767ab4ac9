"""What every Django app shares: the base record, validated writes and the data folder."""
