import json

import pytest

from scalecheck_autoscaler.runtime.client import ApiError
from scalecheck_autoscaler.runtime.informer import Informer

CLUSTER_WIDE = ("nodes", "persistentvolumes", "storageclasses", "csinodes", "csidrivers", "volumeattachments")


class ListedApi:
    """An API server that only lists what it was given, by plural, and notes every write."""

    def __init__(self, **lists):
        self.lists = {plural: [self._stored(plural, item) for item in items] for plural, items in lists.items()}
        self.writes = []

    def sibling(self):
        return self

    def get(self, path, query=None):
        *_, before, last = path.split("/")
        if before in self.lists:
            found = [item for item in self.lists[before] if item["metadata"]["name"] == last]
            if not found:
                raise ApiError(404, path)
            return json.dumps(found[0]).encode()
        items = self.lists.get("readings" if "metrics.k8s.io" in path else last, [])
        return json.dumps({"metadata": {"resourceVersion": "1"}, "items": items}).encode()

    def written(self, method, suffix=""):
        return [(path, body) for verb, path, body in self.writes if verb == method and path.endswith(suffix)]

    def post(self, path, body):
        return self._write("post", path, body)

    def put(self, path, body):
        return self._write("put", path, body)

    def patch(self, path, body, kind=None):
        return self._write("patch", path, body)

    def delete(self, path):
        return self._write("delete", path, None)

    def _write(self, method, path, body):
        self.writes.append((method, path, body))
        return b'{"metadata": {"resourceVersion": "1"}}'

    @staticmethod
    def _stored(plural, item):
        scope = {} if plural in CLUSTER_WIDE else {"namespace": "ns"}
        stamps = {"uid": item["metadata"]["name"], "resourceVersion": "1", "creationTimestamp": "2020-01-01T00:00:00Z"}
        return item | {"metadata": scope | stamps | item["metadata"]}


@pytest.fixture(scope="module")
def listed_api():
    """Makes a `ListedApi`. Informers then list once as they start, in the caller's thread, and never watch."""

    def list_once(informer):
        informer._replace(*informer._list())
        return informer

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Informer, "start", list_once)
        yield ListedApi
