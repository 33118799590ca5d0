"""The Station page: entry and verdict, for the operator."""
