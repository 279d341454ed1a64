import httpx
import pytest

from app import client as client_module
from app.client import Client, ServiceError
from cost_model import InputError, TilingError, recommend

ADD = {"op": "add", "shape": [64, 59], "dtype": "float16"}
BUSY = {"detail": [{"type": "too_many_requests", "loc": [], "msg": "the queue is full"}]}
NO_CHIPS = httpx.Response(200, json={"chips": [], "added_later": 1})


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(client_module.time, "sleep", taken.append)
    return taken


def scripted(*replies, **options):
    left = list(replies)

    def reply(_):
        if isinstance(found := left.pop(0), Exception):
            raise found
        return found

    return Client("service.test", transport=httpx.MockTransport(reply), **options)


def test_every_route_has_a_typed_method(server):
    with Client(server.url) as client:
        assert client.is_healthy()
        assert "ascend910b2" in [chip.name for chip in client.chips().chips]
        reply = client.recommend("910b2", ADD)
        assert reply.model_dump_json() == recommend("910b2", ADD).model_dump_json()
        assert client.estimate("910b2", ADD, reply.best.tiling) == reply.best.estimate
        good, bad = client.recommend_batch([{"chip": "910b2", "workload": ADD}, {}]).items
        assert (good.recommendation, bad.detail[0].field) == (reply, "chip")
        route = {"dtype": "half", "src": "gm", "dst": "ub"}
        (call,) = client.plan_copy("910b2", **route, shape=[64]).calls
        assert client.trace_copy("910b2", **route, api=call.api, params=call.params).moves == [
            (0, 0, 128)
        ]
        report = client.lint("910b2", workload=ADD, tiling={"tile": [1, 59], "cores": 64})
        assert "too-many-cores" in [finding.rule for finding in report.findings]
        project = client.kernel("910b2", ADD, reply.best.tiling)
        assert client.lint("910b2", files=project.files, values=project.values).coverage.copies_seen


def test_a_refusal_is_raised_as_the_library_raises_it(server):
    with Client(server.url) as client:
        with pytest.raises(TilingError) as refused:
            client.estimate("910b2", ADD, {"tile": [1, 59], "cores": 64})
        assert (refused.value.field, refused.value.rule) == ("tiling.cores", "too-many-cores")
        with pytest.raises(InputError, match=r"workload\.dtype: unknown type 'fp15'"):
            client.recommend("910b2", ADD | {"dtype": "fp15"})


def test_a_busy_or_restarting_service_is_asked_again(pauses):
    client = scripted(
        httpx.Response(429, json=BUSY, headers={"Retry-After": "3"}),
        httpx.RemoteProtocolError("dropped"),
        httpx.Response(503, text="no replica"),
        NO_CHIPS,
    )
    assert client.chips().chips == ()
    for pause, least in zip(pauses, (3, 0.5, 1), strict=True):
        assert least <= pause <= 1.5 * least


def test_the_client_gives_up_with_the_reason(pauses):
    with pytest.raises(ServiceError, match="429: the queue is full"):
        scripted(*[httpx.Response(429, json=BUSY)] * 3, retries=2).chips()
    with pytest.raises(ServiceError, match="503"):
        scripted(httpx.Response(503, headers={"Retry-After": "3600"})).chips()
    assert len(pauses) == 2


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (httpx.ConnectError("refused"), "start it with `tilewright serve`"),
        (httpx.ReadTimeout("slow"), "did not answer within 300 s"),
        (httpx.Response(200, text="<html>"), "not a reply of Tilewright"),
        (httpx.Response(422, json={"detail": []}), "not a reply of Tilewright"),
        (httpx.Response(413, text="<html>"), "answered 413"),
    ],
)
def test_what_is_not_the_service_is_told_so(reply, expected):
    with pytest.raises(ServiceError, match=expected):
        scripted(reply).chips()


def test_the_token_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_TOKEN", "s3cret\n")
    seen = []
    transport = httpx.MockTransport(lambda request: seen.append(request) or NO_CHIPS)
    Client("service.test", transport=transport).chips()
    assert seen[0].headers["Authorization"] == "Bearer s3cret"
