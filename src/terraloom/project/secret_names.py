"""The names that secrets go by, for where no schema says what is secret."""

import re

_SURE = "password|passphrase|secret|token|(?:private|access|api|client)_key|kube_?config|connection_string"
_FORMS = "data|key|openssh|pem|raw|string"
# What only a backend calls its way in.
_OF_BACKENDS = r"password|token|private_key|_key$|^(?:credentials|client_certificate|headers|http_auth|env)$"
# These also name things that are public, such as the id of a key.
_DOUBTFUL = r"passw|credential|encryption_key|conn\w*_str"


def names_secret(name: str) -> bool:
    """Whether an attribute, such as `admin_password` or `private_key_pem`, holds the secret itself."""
    return bool(re.fullmatch(rf"(?:\w+_)?(?:{_SURE})(?:_(?:{_FORMS}))?", name))


def names_backend_secret(name: str) -> bool:
    """The same for a backend's setting."""
    return names_secret(name) or bool(re.search(_OF_BACKENDS, name))


def may_name_secret(name: object) -> bool:
    """Whether a name in any spelling has to do with secrets: for where hiding too much costs nothing."""
    return bool(re.search(f"{_SURE}|{_DOUBTFUL}".replace("_key", "[_-]?key"), str(name), re.IGNORECASE))
