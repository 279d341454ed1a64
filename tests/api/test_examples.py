"""The examples in the OpenAPI document work."""


def test_the_first_example_of_every_post_route_is_answered(api):
    document = api.get("/openapi.json").json()
    statuses = {}
    for path, methods in document["paths"].items():
        if post := methods.get("post"):
            name = post["requestBody"]["content"]["application/json"]["schema"]["$ref"]
            schema = document["components"]["schemas"][name.rpartition("/")[2]]
            statuses[path] = api.post(path, json=schema["examples"][0]).status_code
    assert len(statuses) >= 8
    assert statuses == dict.fromkeys(statuses, 200)
