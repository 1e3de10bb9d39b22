"""Fetches kind and Kubernetes from conda-forge, and links the latter into the folder that is named."""

import os
import sys
from pathlib import Path

from scalecheck.backends import conda, kind, local
from scalecheck.model.errors import HarnessError
from scalecheck.model.settings import Settings

version = os.environ["KUBERNETES_VERSION"]
settings = Settings(kubernetes_version=version) if version else Settings()
try:
    kind.find_program()
    folders = {
        "kubernetes": local.find_programs(settings),
        "client": conda.fetch([f"kubernetes-client={settings.checked_kubernetes_version()}"], ["kubectl"]),
    }
except HarnessError as error:
    sys.exit(str(error))
for name, folder in folders.items():
    link = Path(sys.argv[1], name)
    link.unlink(missing_ok=True)
    link.symlink_to(folder)
