"""What a plan does to node pools, whoever wrote them."""

from terraloom.pools.review.model import Cause, Effect, PoolChange, Review, Rollout
from terraloom.pools.review.plan import HOW_TO_SAVE, PlanError
from terraloom.pools.review.reviewer import review_plan

__all__ = ["HOW_TO_SAVE", "Cause", "Effect", "PlanError", "PoolChange", "Review", "Rollout", "review_plan"]
