"""DigitalOcean Kubernetes."""
