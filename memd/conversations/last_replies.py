"""Holds each open conversation's last reply, which a short prompt such as "do it" refers to."""

import threading
from collections import OrderedDict

_MOST_CONVERSATIONS = 200


class LastReplies:
    """They are kept in memory only, so this works where conversations are not recorded."""

    def __init__(self) -> None:
        self._replies: OrderedDict[tuple[str, str], str] = OrderedDict()
        self._lock = threading.Lock()

    def put(self, conversation: str, folder: str, reply: str) -> None:
        with self._lock:
            self._replies[conversation, folder] = reply
            self._replies.move_to_end((conversation, folder))
            if len(self._replies) > _MOST_CONVERSATIONS:
                self._replies.popitem(last=False)

    def get(self, conversation: str, folder: str) -> str:
        """The last reply that the conversation gave in this folder, or an empty string."""
        return self._replies.get((conversation, folder), "")
