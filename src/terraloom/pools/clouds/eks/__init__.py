"""Amazon EKS: managed node groups, and Auto Scaling groups."""
