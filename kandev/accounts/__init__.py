"""Users and the tokens and links that sign them in."""
