"""Many recommendations at once, each answered or refused on its own."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field

from cost_model import Recommendation
from cost_model.answers import Fault, RecommendRequest
from cost_model.schema import Model, omitted
from tilewright.inputs import check_values
from tilewright.limits import MAX_BATCH_ITEMS, MAX_REPLY_BYTES

BATCH_PATH = "/v1/recommend/batch"
REPLY_FULL = "reply_full"

_Unread = Annotated[Any, BeforeValidator(lambda item: item, RecommendRequest)]
"""An item that is documented as a request but validated later, so that a bad item does not fail the
others.
"""
_EXAMPLE: dict[str, Any] = {
    "items": [
        {"chip": "910b2", "workload": {"op": op, "shape": [4096, 4096], "dtype": "float16"}}
        for op in ("add", "softmax")
    ]
}


class BatchRequest(Model):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    items: tuple[_Unread, ...] = Field(max_length=MAX_BATCH_ITEMS)


class BatchItem(Model):
    """The answer to one item. It has either `recommendation` or `detail`."""

    recommendation: Recommendation | None = omitted(
        "The reply that `/v1/recommend` gives for this item."
    )
    detail: tuple[Fault, ...] | None = omitted(
        "Why the item was refused. Each `loc` is relative to the item."
    )


NO_ROOM = BatchItem(
    detail=(
        Fault(
            type=REPLY_FULL,
            loc=(),
            msg=f"the items before this one fill the {MAX_REPLY_BYTES // 2**20} MiB of a reply; "
            "send it in another batch",
        ),
    )
)
"""The answer to each of the last items of a batch whose reply is full."""


class BatchReply(Model):
    items: tuple[BatchItem, ...] = Field(description="The results, in the order of the request.")


def read_item(item: Any) -> RecommendRequest:
    """Raises `InputError` or `ValidationError`."""
    check_values(item)
    return RecommendRequest.model_validate(item)
