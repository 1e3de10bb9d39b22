import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck.metrics import usage
from scalecheck.metrics.usage import daily_cycle, spike, steady, trace
from scalecheck.model.errors import InputError

CLEAN = "time,cpu,memory\n0,250m,1Ki\n30,1.5,2048\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("traces") / "usage.csv"

    def trace_of(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return trace(path)

    return trace_of


@given(st.lists(st.tuples(st.integers(1, 300), st.integers(1, 90)), min_size=1, max_size=5))
def test_joined_scripts_move_forward_in_time(stretches):
    scripts = [steady(cpu=1, during=f"{during}s", every=f"{every}s") for during, every in stretches]
    joined = sum(scripts[1:], scripts[0])

    times = [sample.second for sample in joined.samples]
    assert times == sorted(set(times))
    assert len(times) == sum(len(script.samples) for script in scripts)
    assert times[-1] < joined.length


def test_a_spike_raises_only_its_minutes():
    samples = spike(steady(cpu=1, memory=5, during="6m"), cpu=2, during="2m").samples

    assert [sample[1:] for sample in samples] == [(1000, 5)] * 3 + [(2000, 5)] * 2 + [(1000, 5)]


def test_a_daily_cycle_peaks_at_noon():
    assert [s.millicores for s in daily_cycle(cpu=(1, 3), days=2, every="6h").samples] == [1000, 2000, 3000, 2000] * 2


@pytest.mark.parametrize("times", [{"every": "0s"}, {"during": "0s"}, {"during": "forever"}, {"during": "9999h"}])
def test_a_script_must_have_a_sane_number_of_samples(times):
    with pytest.raises(ValueError, match="samples"):
        steady(**times)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param(codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n").encode(), id="bom-and-crlf"),
        pytest.param(CLEAN.replace("\n", "\r"), id="cr"),
        pytest.param("\n Time , CPU, Memory\n\n0, 250m ,1Ki\n,,\n30,1.5,2048", id="case-spaces-and-blank-lines"),
        pytest.param('memory,note,time,cpu\n2048,"a, b",130.0,1.5\n"1Ki",,100,250m\n', id="any-order"),
        pytest.param("time,cpu,memory\n2026-05-01T12:00:00Z,250m,1Ki\n2026-05-01 14:00:30+02:00,1.5,2048", id="dates"),
    ],
)
def test_a_trace_reads_the_same_however_it_was_saved(read, content):
    assert read(content) == usage.Usage(((0, 250, 1024), (30, 1500, 2048)), 60)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "first line must name the columns"),
        (CLEAN.replace(",", ";"), "with commas between"),
        ("time,cpu,memory\n", "no samples"),
        (CLEAN + "60,lots,1\n", "line 4: 'lots' is not a quantity"),
        (CLEAN + "noon,1,1\n", "line 4: 'noon' is neither"),
        (CLEAN + "60,1,5,1\n", "line 4: 4 values under 3 columns"),
        (CLEAN + "30,1,1\n", "same second"),
        (CLEAN + "1767225600000,1,1\n", "is `time` in seconds"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_trace_names_its_file_and_the_cause(read, content, cause):
    with pytest.raises(InputError, match=f"usage.csv: .*{cause}"):
        read(content)


@pytest.mark.parametrize(("limit", "cause"), [("MAX_SAMPLES", "more than 1 samples"), ("MAX_TRACE_BYTES", "larger")])
def test_a_trace_past_a_limit_is_refused(read, monkeypatch, limit, cause):
    monkeypatch.setattr(usage, limit, 1)

    with pytest.raises(InputError, match=cause):
        read(CLEAN)


@given(st.text('0123456789,.-+:TZeEmKi"\n \x00', max_size=40))
def test_any_text_is_a_trace_or_an_input_error(read, text):
    try:
        samples = read(f"time,cpu,memory\n{text}").samples
    except InputError:
        return
    assert samples[0].second == 0
