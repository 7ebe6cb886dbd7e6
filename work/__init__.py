"""The queue: background work whose state is in the database, and the files that it writes."""
