"""Keeps a subject with a real cloud's provider away from that cloud and from its metadata address.

A cloud's SDK falls back to the real hosts without a word when an endpoint is not overridden. All of them obey the
proxy variables, so everything but the harness's own servers is sent to a proxy that connects to nothing.
"""

from collections.abc import Callable
from http import HTTPStatus

from ..kube.serving import HttpServer, JsonHandler
from ..model.network import ON_LOOPBACK, Address
from ..process.scope import Scope


class EgressGuard(HttpServer):
    """A proxy that refuses every request until the scope ends.

    `report` gets a phrase for each. Given the `append` of the cloud's violations, a single request fails the case.
    """

    def __init__(self, address: Address, scope: Scope, report: Callable[[str], None]) -> None:
        self.report = report
        self._address = address
        super().__init__(address, _Handler)
        scope.callback(self.close)

    @property
    def variables(self) -> dict[str, str]:
        """For the subject's environment. Libraries differ in the letter case that they prefer, so both are set."""
        url = f"http://{self._address.dial}:{self.server_address[1]}"
        direct = ",".join(dict.fromkeys(["localhost", ON_LOOPBACK.dial, self._address.dial]))
        lower = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": direct}
        return lower | {name.upper(): value for name, value in lower.items()}


class _Handler(JsonHandler):
    server: EgressGuard

    def parse_request(self) -> bool:
        """Answers here, before a method is chosen, so that no method goes unreported."""
        if super().parse_request():
            # Only the host is reported, because a path or a query may hold a token.
            host = self.path.split("://")[-1].partition("/")[0].partition("?")[0].rpartition("@")[2]
            self.server.report(f"it tried to reach {host or self.headers['Host']}, which is outside the fake cloud")
            self.send(HTTPStatus.FORBIDDEN, b"scalecheck lets no request out\n", {"Connection": "close"})
        return False
