"""The ledger: its tables, its engine and its migrations."""
