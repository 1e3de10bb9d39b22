"""The admission controller's flags."""

from ...runtime.flags import boolean, choice, custom, integer, parse_address, repeated, string
from ...runtime.quantity import milli
from ..options import UNIMPLEMENTED, VpaFlags


def _label(text: str) -> tuple[str, str]:
    key, colon, value = text.strip('"').partition(":")
    if not colon or not key.strip():
        raise ValueError("expected key:value")
    return key.strip(), value.strip()


class Options(VpaFlags):
    unimplemented = UNIMPLEMENTED | {"tls-ciphers"}

    address = custom(parse_address, "127.0.0.1:8944", "Where /metrics is served; the webhook listens on the same host")
    port = integer(8000, "Port of the webhook", minimum=0, maximum=65535)
    tls_cert_file = string("/etc/tls-certs/serverCert.pem", "The webhook's certificate")
    tls_private_key = string("/etc/tls-certs/serverKey.pem", "Its key")
    client_ca_file = string("/etc/tls-certs/caCert.pem", "The authority by which the API server is to check it")
    min_tls_version = choice("tls1_2", ["tls1_2", "tls1_3"], "Oldest TLS version accepted")
    reload_cert = boolean(False, "Follow changes to those three files")

    max_allowed_cpu_boost = custom(milli, "0", "Most CPU that a start-up boost raises a request to; 0 is no limit")

    register_webhook = boolean(True, "Create the MutatingWebhookConfiguration at start-up")
    register_by_url = boolean(False, "Register --webhook-address and --webhook-port rather than a Service")
    webhook_address = string("", "URL of the webhook, without the port")
    webhook_port = string("", "Port in that URL")
    webhook_service = string("vpa-webhook", "Name of the Service")
    webhook_timeout_seconds = integer(30, "How long the API server waits for an answer", minimum=1, maximum=30)
    webhook_failure_policy_fail = boolean(False, "Have the API server refuse pods while the webhook is down")
    webhook_labels = repeated(_label, "Labels of the configuration, as key:value", commas=True)
