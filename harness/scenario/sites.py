"""Chooses where each of a case's subjects runs."""

import contextlib
import dataclasses
from typing import TYPE_CHECKING

from ..backends.kind_config import API_PORT
from ..model.component import Component
from ..process.ports import LOOPBACK
from ..process.relay import Relay
from ..subjects.deployed import InCluster
from ..subjects.site import Site, ThisMachine

if TYPE_CHECKING:
    from .stage import Stage


def site_of(stage: "Stage", component: Component, api_port: int | None = None) -> Site:
    """`api_port` is that of a relay on loopback, through which the subject is to reach the API server."""
    plane, image = stage.plane, stage.programs[component].image
    node, bridge = plane.access.node, plane.access.bridge
    if not (node and image):
        reached = dataclasses.replace(plane.api.endpoint, port=api_port or plane.api.endpoint.port)
        token = plane.token(component.account)
        kubeconfig = reached.write_kubeconfig(stage.private_folder() / "kubeconfig", token=token)
        return ThisMachine(kubeconfig, bridge, stage.settings.pass_env)
    api_address = LOOPBACK, API_PORT
    if api_port:
        onward = stage.cleanups.enter_context(contextlib.closing(Relay(LOOPBACK, api_port, listen=bridge.listen)))
        api_address = bridge.dial, onward.port
    return InCluster(
        image,
        component.account,
        node=node,
        api=plane.api,
        mirror=plane.mirror,
        api_address=api_address,
        harness=bridge,
        wait=plane.wait,
        cleanups=stage.cleanups,
    )
