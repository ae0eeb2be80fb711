"""People's questions, their judgments of what answers them, and their corrections of tags."""
