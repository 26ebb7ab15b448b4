"""Where the links and images of a note lead."""

import os
import re
from urllib.parse import unquote, urlencode

from memd.access.scope import keys_of
from memd.access.view import View
from memd.index.filters import Filters
from memd.index.records import Stored, mark
from memd.vaults.vault import Vault
from memd.viewer.images import Images
from memd.viewer.markup import ID_PREFIX, anchor

_ELSEWHERE = re.compile(r"(?i)[a-z][a-z0-9+.-]*:|[/\\]{2}")
_FOLLOWED = re.compile(r"(?i)https?://|mailto:")
_EMBEDDED_IMAGE = re.compile(r"(?i)data:image/")
_MOST_NAMESAKES = 50


class Links:
    """Resolves the addresses in one note, which lies in `folder` of `vault`."""

    def __init__(self, view: View, vault: Vault, folder: str) -> None:
        self._view = view
        self._vault = vault
        self._folder = folder
        self._images = Images(vault, folder)
        self._entries: dict[str, Stored | None] = {}

    def link(self, address: str) -> str | None:
        """The address for an `<a>`, or None if it leads nowhere."""
        if _ELSEWHERE.match(address):
            return address if _FOLLOWED.match(address) else None
        target, _, heading = address.partition("#")
        fragment = f"#{ID_PREFIX}{anchor(unquote(heading))}" if heading else ""
        if not target:
            return fragment or None
        target = unquote(target.partition("?")[0])
        if target not in self._entries:
            self._entries[target] = self._entry(target)
        if stored := self._entries[target]:
            vault = self._view.scope.by_key[stored.vault]
            return f"?{urlencode({'in': vault.name, 'id': stored.entry.id})}{fragment}"
        return self._images.address(target)

    def image(self, address: str) -> str:
        """The address for an `<img>`. One that must not be loaded follows a `#`."""
        if _ELSEWHERE.match(address):
            return address if _EMBEDDED_IMAGE.match(address) else f"#{address}"
        return self._images.address(unquote(re.split(r"[?#]", address)[0])) or f"#{address}"

    def _entry(self, target: str) -> Stored | None:
        """The entry at that path, else the nearest with that file name or alias."""
        view, vault = self._view, self._vault
        for folder in (self._folder, ""):
            path = os.path.normpath(os.path.join(folder, target)).lstrip("/")
            if found := view.candidates(f"{vault.name}:{path}"):
                return found[0]
        name = mark("name", target)
        named = Filters(keys_of(view.scope.context), [[name]], shadowed=view.relations.shadowed)

        def distance(stored: Stored) -> tuple[bool, bool, int, str]:
            is_alias = mark("name", stored.entry.name or stored.entry.id) != name
            steps = os.path.relpath(f"/{stored.path}", f"/{self._folder}").count("/")
            return stored.vault != vault.key, is_alias, steps, stored.path

        return min(view.index.newest(named, _MOST_NAMESAKES), key=distance, default=None)
