"""Keeping the last few costly things."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


@dataclass
class _Slot:
    lock: Any = field(default_factory=Lock)
    value: Any = None


class Memo(Generic[Value]):
    """Unlike with `lru_cache`, a thread that wants what another is making waits for it."""

    def __init__(self, room: int) -> None:
        self._room, self._lock = room, Lock()
        self._slots: dict[Hashable, _Slot] = {}

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._lock:
            slot = self._slots[key] = self._slots.pop(key, _Slot())
            if len(self._slots) > self._room:
                del self._slots[next(iter(self._slots))]
        with slot.lock:
            if slot.value is None:
                slot.value = make()
            return slot.value

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._slots.pop(key, None)
