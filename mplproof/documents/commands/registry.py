"""A table of primitives, filled by decorators."""

from collections.abc import Callable

from mplproof.documents.macros import Handler, Primitive


class CommandRegistry:
    def __init__(self) -> None:
        self.primitives: dict[str, Primitive] = {}

    def register[H: Handler](
        self, names: str, *, expandable: bool = False, conditional: bool = False, redefinable: bool = False
    ) -> Callable[[H], H]:
        """Return a decorator that makes a handler the meaning of each of the space-separated `names`.

        The handler receives the command under its registered name, even if it was called by an alias.
        """

        def add_handler(handler: H) -> H:
            for name in names.split():
                bound = _bind_name(handler, "\\" + name)
                self.primitives["\\" + name] = Primitive(bound, expandable, conditional, redefinable)
            return handler

        return add_handler


def _bind_name(handler: Handler, name: str) -> Handler:
    return lambda expander, token: handler(
        expander, token if token.text == name else token.derive_tokens(name)[0]
    )
