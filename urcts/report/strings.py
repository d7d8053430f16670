"""The page's table of strings, which holds each text once."""

from collections.abc import Iterable

from urcts.results.text import printable


class Strings:
    def __init__(self) -> None:
        self.texts: list[str] = []
        #: The characters stored so far.
        self.size = 0
        self._indices: dict[str, int] = {}

    def __call__(self, text: str) -> int:
        """The index of this text."""
        index = self._indices.get(text)
        if index is None:
            index = self._indices[text] = len(self.texts)
            self.texts.append(printable(text))
            self.size += len(self.texts[-1])
        return index

    def each(self, texts: Iterable[str]) -> list[int]:
        return [self(text) for text in texts]
