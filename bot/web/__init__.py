"""The webhook and the dashboard. They use only the database, and never call GitHub."""
