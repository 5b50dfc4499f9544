"""The backend protocol, and every query written once over it."""
