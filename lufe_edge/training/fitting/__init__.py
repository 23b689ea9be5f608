"""What every task needs to fit one recipe to one set of rows."""
