"""The bus on Redis Streams: a stream and a consumer group for each channel.

A message is deleted once it is handled, and a stream expires when nothing is put on it, so Redis keeps no faces.
"""

import logging
import time
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from redis import ConnectionPool, Redis, RedisError, ResponseError
from redis.connection import parse_url

from facelearn.pipeline.causes import cause_in_words
from facelearn.service.bus.channels import Bus, Channel, Message
from facelearn.service.bus.codec import decode, encode
from facelearn.service.errors import Refusal, Unavailable

log = logging.getLogger(__name__)

GROUP = "workers"
EXPIRY = 60
ABANDONED = 3.0
"""Seconds after which a message that was taken and not finished goes to another taker."""
NEGLECTED = 2
LONGEST_BLOCK, SOCKET_TIMEOUT = 1.0, 3.0
IGNORED = ("protocol", "legacy_responses", "decode_responses", "encoding", "encoding_errors")
"""The options of a Redis URL that are ignored, because they would change the shape of replies.

They are no error, since other clients that use the same URL may need them.
"""

_PUT = """
redis.call('XADD', KEYS[1], '*', 'message', ARGV[1])
redis.call('EXPIRE', KEYS[1], ARGV[3])
return redis.call('XTRIM', KEYS[1], 'MAXLEN', ARGV[2])
"""
_JOIN = """
for _, key in ipairs(KEYS) do
  redis.pcall('XGROUP', 'CREATE', key, ARGV[1], '0', 'MKSTREAM')
  -- An empty stream starts its time anew, so that none expires right after another was made again.
  if redis.call('XLEN', key) == 0 then redis.call('EXPIRE', key, ARGV[2]) end
  redis.call('EXPIRE', key, ARGV[2], 'NX')
end
"""
# Each process is a consumer, and the group would otherwise list every one that ever lived.
_DISMISS = """
for _, key in ipairs(KEYS) do
  for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', key, ARGV[1])) do
    if consumer[4] == 0 and consumer[6] > 1000 * ARGV[2] then
      redis.call('XGROUP', 'DELCONSUMER', key, ARGV[1], consumer[2])
    end
  end
end
"""
# An entry's id begins with its time, by Redis's own clock.
_NEGLECTED = """
local time, found = redis.call('TIME'), {}
local before = string.format('%d', time[1] * 1000 + time[2] / 1000 - ARGV[1])
for _, key in ipairs(KEYS) do
  if #redis.call('XRANGE', key, '-', before, 'COUNT', 1) > 0 then table.insert(found, key) end
end
return found
"""


class RedisBus(Bus):
    def __init__(self, url: str) -> None:
        # A client from a pool never retries, which could put a message twice.
        self._redis: Any = Redis.from_pool(_pool(url))
        self._consumer = uuid.uuid4().hex
        self._reclaimed_at = 0.0

    def put(self, channel: Channel[Message], message: Message) -> int:
        with _reaching():
            return int(self._redis.eval(_PUT, 1, _key(channel), encode(message), channel.capacity, EXPIRY))

    @contextmanager
    def handle(self, channels: Sequence[Channel[Message]], timeout: float, *, most: int = 1) -> Iterator[list[Message]]:
        deadline, messages = time.monotonic() + timeout, []
        with _reaching():
            while not (taken := self._read(channels, deadline, most)) and time.monotonic() < deadline:
                pass
        for key, entries in taken.items():
            for _, fields in entries:
                try:
                    messages.append(decode(fields[b"message"]))
                except ValueError as error:
                    log.warning("A message on %s was dropped: %s", key.decode(), error)
        yield messages
        with _reaching(), self._redis.pipeline() as pipeline:
            for key, entries in taken.items():
                ids = [id for id, _ in entries]
                pipeline.xack(key, GROUP, *ids).xdel(key, *ids)
            pipeline.execute()

    def waiting(self, *channels: Channel[Message]) -> int:
        with _reaching(), self._redis.pipeline(transaction=False) as pipeline:
            for channel in channels:
                pipeline.xlen(_key(channel))
            return int(sum(pipeline.execute()))

    def neglected(self, channels: Sequence[Channel[Message]]) -> list[Channel[Message]]:
        with _reaching():
            keys = self._redis.eval(_NEGLECTED, len(channels), *map(_key, channels), 1000 * NEGLECTED)
        return [channel for channel in channels if _key(channel) in keys]

    def keep(self, channels: Sequence[Channel[Message]]) -> None:
        with _reaching(), self._redis.pipeline(transaction=False) as pipeline:
            for channel in channels:
                pipeline.expire(_key(channel), EXPIRY)
            pipeline.execute()

    def clear(self, channel: Channel[Message]) -> None:
        with _reaching():
            self._redis.xtrim(_key(channel), 0, approximate=False)

    def close(self) -> None:
        self._redis.close()

    def _read(self, channels: Sequence[Channel[Message]], deadline: float, most: int) -> dict[bytes, list[Any]]:
        keys = dict.fromkeys(map(_key, channels), ">")
        for is_retry in (False, True):
            try:
                if channels[0].is_reclaimed and (abandoned := self._abandoned(keys, most)):
                    return abandoned
                block = round(1000 * min(deadline - time.monotonic(), LONGEST_BLOCK))
                return dict(self._redis.xreadgroup(GROUP, self._consumer, keys, most, block if block > 0 else None))
            except ResponseError as error:
                # A stream is new, has expired, or went with a restart of Redis.
                if is_retry or not any(word in str(error) for word in ("NOGROUP", "UNBLOCKED")):
                    raise
                self._redis.eval(_JOIN, len(keys), *keys, GROUP, EXPIRY)
        return {}

    def _abandoned(self, keys: Collection[bytes], most: int) -> dict[bytes, list[Any]]:
        if time.monotonic() - self._reclaimed_at < ABANDONED / 3:
            return {}
        idle = round(1000 * ABANDONED)
        claimed = {key: self._redis.xautoclaim(key, GROUP, self._consumer, idle, count=most)[1] for key in keys}
        if not any(claimed.values()):
            self._reclaimed_at = time.monotonic()
            self._redis.eval(_DISMISS, len(keys), *keys, GROUP, EXPIRY)
        return {key: entries for key, entries in claimed.items() if entries}


def _pool(url: str) -> ConnectionPool:
    """Returns a pool of connections for a Redis URL, or refuses a URL that cannot be used.

    No refusal quotes the client's own message, which may hold a piece of the password.
    """
    try:
        given = {name: value for name, value in parse_url(url).items() if name not in IGNORED}  # type: ignore[no-untyped-call]
        # Each waiting thread has a connection, whose timeout must outlast a blocking read.
        options = {"max_connections": 10_000, "protocol": 2, "socket_connect_timeout": SOCKET_TIMEOUT, **given}
        options["socket_timeout"] = max(given.get("socket_timeout", 0), SOCKET_TIMEOUT)
        pool = ConnectionPool(**options)
        pool.connection_class(**pool.connection_kwargs)  # It checks the options, and does not connect yet.
    except ValueError:
        raise Refusal("--redis-url must look like redis://:password@host:6379/0, percent-encoded.") from None
    except (TypeError, RedisError):
        raise Refusal("--redis-url has an option after its ? that redis-py does not take.") from None
    return pool


def _key(channel: Channel[Message]) -> bytes:
    return f"facelearn:{channel.name}".encode()


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise Unavailable(f"Redis failed: {cause_in_words(error)}.") from None
