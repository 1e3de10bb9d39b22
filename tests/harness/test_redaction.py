import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck.model.redaction import printable, redact, redact_text


@pytest.mark.parametrize(
    "line",
    [
        "env AWS_SECRET_ACCESS_KEY=hunter2 ./ca",
        'FLAG: --api-token="hunter2 hunter2"',
        r'msg="FLAG: --api-token=\"hunter2 hunter2\""',
        '{"password": "hunter2"}',
        '{"password":"a\\"hunter2"}',
        "./ca --api-token hunter2",
        "./ca -client-secret 'hunter2 hunter2'",
        '["--api-token", "hunter2"]',
        "password: hunter2",
        "password = hunter2",
        "{ClientID:abc ClientSecret:hunter2 Location:west}",
        "DB_PASSWORD='hunter2 hunter2'",
        "DB_PASSWORD=p@hunter2",
        "DB_PASSWORD=it's-hunter2",
        "DB_PASSWORD='unclosed-hunter2",
        "DB_PASS=hunter2",
        "EnvVar{Name:DB_PASSWORD,Value:hunter2,ValueFrom:nil}",
        "\n- name: DB_PASSWORD\n  value: hunter2\n",
        "\n  password: correct hunter2 staple\n",
        "\n  password: |\n    hunter2\n    hunter2\n",
        "\x1b[1mpassword\x1b[0m=hunter2",
        "Authorization: Bearer hunter2",
        'map[Authorization:[Bearer hunter2]] {"Authorization": "Basic hunter2"}',
        "proxy is https://me:p@hunter2@example.invalid",
        "-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----",
    ],
)
def test_a_credential_is_redacted_and_its_surroundings_stay(line):
    redacted = redact_text(f"before, {line} ; after")

    assert "hunter2" not in redacted
    assert (redacted[:8], redacted[-8:]) == ("before, ", " ; after")
    assert redact_text(redacted) == redacted


@pytest.mark.parametrize(
    "line", ["--token-file=/run/token --v=4", "--use-token --v=4", "the token is refreshed", "https://host:6443/a@b"]
)
def test_text_without_a_credential_stays(line):
    assert redact_text(line) == line


@given(
    st.sampled_from([["--api-token={}"], ["--api-token", "{}"], ["env", "DB_PASSWORD={}"]]),
    st.text("a@:/=,;$%&'\"\\ ", max_size=6),
)
def test_no_part_of_a_secret_survives_in_a_command_whatever_its_characters(form, middle):
    words = [word.format(f"HEAD{middle}TAIL") for word in form]

    shown = shlex.join(redact([*words, "--v=4"]))

    assert "HEAD" not in shown
    assert "TAIL" not in shown
    assert shown.endswith(" --v=4")


@given(st.lists(st.sampled_from(["\x1b[31m", "\x1b]0;title\x07", "\x1b", "\r", "\x9b", "\x08", "text", "\n"])))
def test_nothing_that_drives_a_terminal_is_printable(pieces):
    assert printable("".join(pieces)).replace("\n", "").isprintable()
