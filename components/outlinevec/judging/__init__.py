"""Sets several systems of search side by side on people's questions, and pools their hits."""
