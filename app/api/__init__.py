"""The REST API: each route parses, calls a service and returns a schema."""
