"""SQL, the only record. Functions take the connection of the transaction that they are part of."""
