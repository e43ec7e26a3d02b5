"""Cross-field rules, written once over provider-shaped values. They skip whatever is unknown."""
