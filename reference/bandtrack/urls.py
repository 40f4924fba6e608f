"""URLs as they may be shown and recorded: without a user, a password or a token."""

import re

# A path that was made from a URL has one slash left.
_URL = re.compile(r"(?<![\w/.])([a-z][a-z0-9+]{1,15}):/{1,2}(.*)", re.I | re.S)


def is_url(text: str) -> bool:
    return re.match(r"[a-z][a-z0-9+]+://", text, re.I) is not None


def without_secrets(url: str) -> str:
    """The scheme, host and plain path. Some cameras take `/user=a&password=b` as their path."""
    parts = _URL.match(url)
    if parts is None:
        return url
    login, _, place = parts[2].rpartition("@")
    if re.search(r"[/?].*=", login):  # The @ may be within a password in the query.
        place = ""
    return f"{parts[1]}://{re.split(r'[?#]|/[^/?]*[=;&]', place)[0] or '...'}"


def hide_secrets(message: str) -> str:
    """A message with each URL in it made safe."""
    pattern = r"(?<![\w/.])[a-z][a-z0-9+]{1,15}:/(?:.*@)?\S*[^\s:,;)'\"]"
    return re.sub(pattern, lambda url: without_secrets(url[0]), message, flags=re.I)
