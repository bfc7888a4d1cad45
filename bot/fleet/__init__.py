"""What concerns many watches at once: discovery, shared causes, runners and the report."""
