"""Print the OpenAPI document: `python -m app.api.openapi > openapi/openapi.json`."""

import json

from app.api.service import create_app

if __name__ == "__main__":
    print(json.dumps(create_app().openapi(), indent=2))
