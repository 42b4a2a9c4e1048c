"""Points seen from another side. It needs no NumPy, so the app can draw with it at once."""

import math
from collections.abc import Iterable

Point = tuple[float, float, float]


def turn(points: Iterable[Point], yaw: float, pitch: float) -> list[Point]:
    """(x, y, depth) after turning about the upright axis, then the level one, in radians. Greater depth is nearer."""
    cos_yaw, sin_yaw, cos_pitch, sin_pitch = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
    turned = ((x * cos_yaw + z * sin_yaw, y, z * cos_yaw - x * sin_yaw) for x, y, z in points)
    return [(x, y * cos_pitch - z * sin_pitch, y * sin_pitch + z * cos_pitch) for x, y, z in turned]
