"""The tool that each of these applications offers."""

PARAMETERS = {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]}


def track(order: int) -> str:
    """Finds an order."""
    return f"Order {order} is shipped."
