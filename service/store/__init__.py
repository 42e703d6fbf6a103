"""The SQL database, which is the service's only record.

Its functions take the connection of the transaction that they are part of.
"""
