"""The database itself: connections, locks, migrations, the cache and the journal."""
