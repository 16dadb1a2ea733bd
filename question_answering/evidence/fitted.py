"""The weights in fitted.json, which `python -m benchmarks.fit` writes."""

import json
from collections.abc import Mapping
from pathlib import Path

PATH = Path(__file__).with_suffix(".json")
WEIGHTS: dict[str, dict[str, float]] = json.loads(PATH.read_bytes())


def weigh(group: str, features: Mapping[str, float]) -> float:
    weights = WEIGHTS[group]
    return sum(weights.get(name, 0.0) * value for name, value in features.items() if value)
