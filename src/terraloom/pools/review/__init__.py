"""What a plan does to node pools, whoever wrote them."""
