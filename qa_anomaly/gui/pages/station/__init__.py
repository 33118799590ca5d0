"""On the Station page, an operator enters a unit and gets its verdict."""
