"""What the google provider's kinds of pool have in common."""

# How many zones a regional cluster or group takes when none are named.
DEFAULT_ZONES = 3
# The fields that tell clusters of the same name apart.
SCOPE = ("project", "location")
DELETION_POLICY = (
    ("deletion_policy", "PREVENT", "the apply will fail here"),
    ("deletion_policy", "ABANDON", "the old nodes keep running, unmanaged"),
)
BETA_ONLY = "Only google-beta has it: pass provider= a GoogleBetaProvider, or bindings=google_beta."


def is_zone(location: str) -> bool:
    """Whether a location is a zone, such as europe-west1-b, and not a region."""
    return location[-2:-1] == "-" and location[-1].isalpha()
