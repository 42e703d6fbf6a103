"""The REST API. A route parses, calls one function and shapes the reply."""
