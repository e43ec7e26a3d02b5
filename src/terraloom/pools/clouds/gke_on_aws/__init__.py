"""GKE on AWS."""
