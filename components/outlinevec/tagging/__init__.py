"""Maps the sentences of a report to the entries of a catalog."""
