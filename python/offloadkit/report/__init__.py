"""Shows builds to people: progress, warnings, failures, the table of cells and the timeline."""
