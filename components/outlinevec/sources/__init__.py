"""Where documents come from, and the record of what has been taken in."""
