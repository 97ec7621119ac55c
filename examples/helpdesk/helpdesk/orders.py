import csv
from pathlib import Path

TRACK = {
    "name": "track",
    "description": "Finds an order.",
    "parameters": {
        "type": "object",
        "properties": {"order": {"type": "integer"}},
        "required": ["order"],
    },
}


def track(order: int) -> str:
    with Path(__file__).with_name("orders.csv").open() as table:
        statuses = {int(row["order"]): row["status"] for row in csv.DictReader(table)}
    return f"Order {order} {statuses.get(order, 'was not found')}."
