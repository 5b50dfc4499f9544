"""Token ids to counts to a backoff table."""
