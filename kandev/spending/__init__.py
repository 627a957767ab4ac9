"""The ledger of what agents cost."""
