import pytest
from fastapi.testclient import TestClient

from app.api.service import create_app
from app.api.settings import Settings

ORIGIN = "https://ci.example"
PREFLIGHT = {
    "Access-Control-Request-Method": "POST",
    "Access-Control-Request-Headers": "authorization, content-type",
}


@pytest.fixture(scope="module")
def guarded():
    with TestClient(create_app(Settings(token="s3cret", cors_origins=(ORIGIN,)))) as client:
        yield client


def test_every_route_that_works_needs_the_token(guarded):
    paths = guarded.get("/openapi.json").json()["paths"]
    asked = [(method, path) for path in paths.keys() - {"/healthz"} for method in paths[path]]
    for method, path in [*asked, ("post", "/web/trial"), ("get", "/web/form")]:
        reply = guarded.request(method, path)
        assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer"), path


@pytest.mark.parametrize(
    ("header", "status"),
    [
        (b"Bearer s3cret", 200),
        (b"bearer  s3cret", 200),
        (b"Bearer s3cre", 401),
        (b"Bearer ", 401),
        (b"Basic s3cret", 401),
        (b"Bearer \xe9", 401),
    ],
)
def test_only_the_token_lets_in(guarded, header, status):
    assert guarded.get("/v1/chips", headers={"Authorization": header}).status_code == status


@pytest.mark.parametrize("path", ["/", "/docs", "/healthz", "/openapi.json"])
def test_pages_and_health_are_open(guarded, path):
    assert guarded.get(path).status_code == 200


def test_cors_is_closed_but_to_the_origins_given(api, guarded):
    def allowed(client, origin):
        reply = client.options("/v1/recommend", headers={"Origin": origin, **PREFLIGHT})
        return reply.is_success and reply.headers.get("Access-Control-Allow-Origin")

    assert not allowed(api, ORIGIN)
    assert not allowed(guarded, "https://elsewhere.example")
    assert allowed(guarded, ORIGIN) == ORIGIN
