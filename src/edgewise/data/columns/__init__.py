"""What each column holds: its type, its levels and its missing values."""
