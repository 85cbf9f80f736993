"""Where the data lie in a file: its header, its footer and its orientation."""
