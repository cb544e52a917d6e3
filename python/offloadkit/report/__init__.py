"""Shows results to people: a build while it runs and as it ends, and reports of stored ones."""
