"""Where the links and images of a note lead."""

import re
from urllib.parse import unquote, urlencode

from memd.access.links import LinkTargets
from memd.access.view import View
from memd.entries.links import EXTERNAL, address_target
from memd.vaults.vault import Vault
from memd.viewer.images import Images
from memd.viewer.markup import ID_PREFIX, anchor

_FOLLOWED = re.compile(r"(?i)https?://|mailto:")
_EMBEDDED_IMAGE = re.compile(r"(?i)data:image/")


class Links:
    """Resolves the addresses in one note, which lies in `folder` of `vault`."""

    def __init__(self, view: View, vault: Vault, folder: str) -> None:
        self._view = view
        self._vault = vault
        self._folder = folder
        self._images = Images(vault, folder)
        self._targets = LinkTargets(view)

    def link(self, address: str) -> str | None:
        """The address for an `<a>`, or None if it leads nowhere."""
        if EXTERNAL.match(address):
            return address if _FOLLOWED.match(address) else None
        target, heading = address_target(address), address.partition("#")[2]
        fragment = f"#{ID_PREFIX}{anchor(unquote(heading))}" if heading else ""
        if not target:
            return fragment or None
        if stored := self._targets.find(target, self._vault, self._folder):
            vault = self._view.scope.by_key[stored.vault]
            return f"?{urlencode({'in': vault.name, 'id': stored.entry.id})}{fragment}"
        return self._images.address(target)

    def image(self, address: str) -> str:
        """The address for an `<img>`. One that must not be loaded follows a `#`."""
        if EXTERNAL.match(address):
            return address if _EMBEDDED_IMAGE.match(address) else f"#{address}"
        return self._images.address(address_target(address)) or f"#{address}"
