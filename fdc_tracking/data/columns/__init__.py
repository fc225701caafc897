"""What a table's columns mean, and which part each of them plays."""
