def dollars(amount: float | None) -> str:
    """Format an amount for people. One below a cent keeps more digits."""
    if amount is None:
        return "not reported"
    return f"${amount:,.2f}" if amount >= 0.01 or not amount else f"${amount:.4f}"
