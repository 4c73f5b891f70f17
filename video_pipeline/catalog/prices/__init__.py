"""From price cells to what the shopper pays."""
