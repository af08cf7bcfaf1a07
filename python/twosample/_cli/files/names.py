"""Which columns of different files are the same."""

from collections.abc import Hashable, Iterable, Sequence

from twosample._cli.errors import CommandError
from twosample._cli.files.grid import NAMELESS
from twosample._cli.files.source import Source
from twosample._cli.files.spellings import tidy_name
from twosample._words import listed, quoted


class Keys:
    """The columns met so far, each under the first spelling of its name."""

    def __init__(self, known: Iterable[Hashable]) -> None:
        self._keys = dict.fromkeys(known)

    def of(self, source: Source) -> dict[Hashable, str]:
        """The file's own name for each column that it has."""
        names = source.names
        keys: Sequence[Hashable]
        if source.is_named:
            keys = self._matched([_shown(name) for name in names])
        else:
            keys = list(self._keys) if len(self._keys) == len(names) else range(len(names))
        self._keys |= dict.fromkeys(keys)
        return dict(zip(keys, names, strict=True))

    def named(self, option: str, name: str) -> Hashable:
        [key] = self._matched([tidy_name(name)])
        if key not in self._keys:
            raise CommandError(
                f"{option} names {quoted(name)}, but the columns are {listed(list(self._keys))}"
            )
        return key

    def listed_in(self, option: str, name: str) -> list[Hashable]:
        """A name may hold a comma itself."""
        whole = self._matched([tidy_name(name)])[0] in self._keys
        return [self.named(option, part) for part in ([name] if whole else name.split(","))]

    def _matched(self, names: Sequence[str]) -> list[Hashable]:
        """Letter case counts only where it tells two columns apart."""
        exact = {tidy_name(str(key)): key for key in self._keys}
        taken = set(names)
        spare = {name.casefold(): key for name, key in exact.items() if name not in taken}
        return [
            exact[name] if name in exact else spare.pop(name.casefold(), name) for name in names
        ]


def _shown(name: str) -> str:
    return f"column {int(name.removeprefix(NAMELESS)) + 1}" if name.startswith(NAMELESS) else name
