"""The one reader of plans and state, with their secrets, differences and findings."""
