"""The tables as they are now. A change here needs a migration."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Computed,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)

from facelearn.pipeline.faces import Box, Vectors


class Time(TypeDecorator[float]):
    """Seconds since the epoch, stored as whole microseconds so that cursors compare exactly."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: float | None, dialect: Dialect) -> int | None:
        return None if value is None else round(value * 1e6)

    def process_result_value(self, value: int | None, dialect: Dialect) -> float | None:
        return None if value is None else value / 1e6


class Floats(TypeDecorator[Vectors]):
    """Vectors, stored as little-endian float32. They come back as one flat array."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Vectors | None, dialect: Dialect) -> bytes | None:
        return None if value is None else value.astype("<f4").tobytes()

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Vectors | None:
        return None if value is None else np.frombuffer(value, "<f4")

    @staticmethod
    def stacked(packed: Iterable[bytes], dimensions: int) -> Vectors:
        """Unpacks many vectors that were read as bytes into one matrix, which is far quicker than one by one."""
        return np.frombuffer(b"".join(packed), "<f4").reshape(-1, dimensions)


class Rectangle(TypeDecorator[Box]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Box | None, dialect: Dialect) -> str | None:
        return None if value is None else f"{value.x},{value.y},{value.width},{value.height}"

    def process_result_value(self, value: str | None, dialect: Dialect) -> Box | None:
        return None if value is None else Box(*map(int, value.split(",")))


def required(name: str, *arguments: Any) -> Column[Any]:
    return Column(name, *arguments, nullable=False)


metadata = MetaData()
SERIAL = BigInteger().with_variant(Integer, "sqlite")

# One row. Every change to people or samples raises the revision.
gallery = Table(
    "gallery",
    metadata,
    Column("id", Integer, primary_key=True),
    required("revision", BigInteger),
    required("front_end", Text),
    required("learner", Text),
    Column("projection", LargeBinary),
    Column("embedder", Text),
    # When somebody was last deleted. Tracks from before then may still hold their crops.
    Column("forgotten_at", Time),
    # The learn worker that may write, and its fencing token.
    Column("leader", Text),
    required("token", BigInteger),
    required("last_event", BigInteger),
    required("learning_paused", Boolean),
    # The key of the digests in `erased_ids`.
    required("id_key", Text),
    # See history/timekeeping.py.
    required("clock_at", Time),
    Column("doubted_since", Time),
    Column("doubted_until", Time),
)

# The external ids of people who were erased, so that an unchanged staff list does not bring them back.
erased_ids = Table("erased_ids", metadata, Column("digest", Text, primary_key=True))

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    required("kind", Text),
    required("host", Text),
    required("pid", Integer),
    required("heard_at", Time),
    required("lag", Float),
    required("handled", BigInteger),
    required("problems", JSON),
)

people = Table(
    "people",
    metadata,
    Column("label", Integer, primary_key=True),
    required("id", Text),
    required("name", Text),
    required("name_key", Text),
    required("search_key", Text),
    required("created_at", Time),
    Column("external_id", Text),
    Column("groups", JSON, nullable=False, default=[]),
    # The groups' name keys, with a line break before and after each.
    Column("group_keys", Text, nullable=False, default=""),
    Column("active", Boolean, nullable=False, default=True),
    # Of the files that a staff list last gave for them.
    Column("photo_digest", Text),
    Column("valid_until", Time),
    # They are inactive only because `valid_until` has passed, so a later one makes them active again.
    Column("lapsed", Boolean, nullable=False, default=False),
    Index("people_by_pass", "lapsed", "valid_until"),
    Index("people_by_id", "id", unique=True),
    Index("people_in_order", "created_at", "id"),
    Index("people_by_name", "name_key"),
    Index("people_by_external_id", "external_id", unique=True),
    sqlite_autoincrement=True,
)

# A person who was merged into `label`, so that this can be undone. Their rows name them in `merged_from`.
merges = Table(
    "merges",
    metadata,
    Column("id", Text, primary_key=True),
    required("label", Integer, ForeignKey("people.label", ondelete="CASCADE")),
    # The one that they were merged into first, if that one has been merged too.
    Column("merged_from", Text),
    required("name", Text),
    Column("external_id", Text),
    required("groups", JSON),
    required("active", Boolean),
    Column("photo_digest", Text),
    Column("valid_until", Time),
    Column("lapsed", Boolean, nullable=False, default=False),
    # Null for a merge that an earlier release made.
    Column("created_at", Time),
    # The details that the one whom they were merged into has from them; see gallery/lineage.py.
    required("lent", JSON),
    required("merged_at", Time),
    Index("merges_by_label", "label"),
)

# No foreign key: a deletion is a change too.
changes = Table(
    "changes",
    metadata,
    Column("label", Integer, primary_key=True, autoincrement=False),
    required("revision", BigInteger),
    Index("changes_in_order", "revision"),
)

# Each block of samples that is to be learned. Only those of the kind "enrolled" are a user's enrollments.
enrollments = Table(
    "enrollments",
    metadata,
    Column("id", Text, primary_key=True),
    required("label", Integer, ForeignKey("people.label", ondelete="CASCADE")),
    required("kind", Text),
    Column("merged_from", Text),
    required("status", Text),
    Column("error", Text),
    # Why the swarm ran for it, or "none".
    Column("change", Text),
    required("accepted", Integer),
    required("rejected", JSON),
    required("warnings", JSON),
    # The warnings that name a file: [kind, file].
    Column("remarks", JSON, nullable=False, default=[]),
    # A label and not a sentence, so that the name leaves with its person.
    Column("resembles", Integer, ForeignKey("people.label", ondelete="SET NULL")),
    # The same for each file: [file, label].
    Column("lookalikes", JSON, nullable=False, default=[]),
    # Whether it made its person, and the visits that it named: an undo takes both back.
    Column("is_first", Boolean, nullable=False, default=False),
    Column("named", JSON, nullable=False, default=[]),
    # Whether it holds a staff list's photos, which the next such enrollment replaces.
    Column("is_listed", Boolean, nullable=False, default=False),
    required("created_at", Time),
    Index("enrollments_in_order", "created_at", "id"),
    Index("enrollments_by_status", "status"),
    Index("enrollments_by_label", "label"),
    Index("enrollments_by_lookalike", "resembles"),
)

samples = Table(
    "samples",
    metadata,
    Column("serial", Integer, primary_key=True),
    required("id", Text),
    required("label", Integer, ForeignKey("people.label", ondelete="CASCADE")),
    required("enrollment_id", Text, ForeignKey("enrollments.id", ondelete="CASCADE")),
    required("origin", Text),
    required("created_at", Time),
    # The visit that it was learned or enrolled from. No foreign key: a sample outlives the history.
    Column("recognition_id", Text),
    # Kept from both ensembles until they have been compared on it.
    required("held_out", Boolean),
    required("digest", Text),
    required("quality", Float),
    required("space", Text),
    required("vector", Floats),
    # As `space` reads it, if that is not the one that it was enrolled in.
    Column("later_quality", Float),
    # A feature space that found no face in this crop. The vector stays that of `space`.
    Column("unusable_in", Text),
    required("box", Rectangle),
    required("jpeg", LargeBinary),
    Column("merged_from", Text),
    Index("samples_by_id", "id", unique=True),
    Index("samples_by_digest", "label", "digest", unique=True),
    Index("samples_by_enrollment", "enrollment_id"),
    Index("samples_by_origin", "origin", "created_at"),
    Index("samples_by_recognition", "recognition_id"),
    Index("samples_by_space", "space", "label", "held_out"),
    sqlite_autoincrement=True,
)

# A sample that a merge left out, because the other person had one with the same digest.
twins = Table(
    "twins",
    metadata,
    Column("id", Text, primary_key=True),
    required("label", Integer, ForeignKey("people.label", ondelete="CASCADE")),
    required("digest", Text),
    Column("enrollment_id", Text, ForeignKey("enrollments.id", ondelete="CASCADE")),
    Column("merged_from", Text),
    Index("twins_by_label", "label"),
    Index("twins_by_enrollment", "enrollment_id"),
)

snapshots = Table(
    "snapshots",
    metadata,
    Column("kind", Text, primary_key=True),
    required("version", BigInteger),
    required("revision", BigInteger),
    required("space", Text),
    required("format", Integer),
    required("arrays", LargeBinary),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    required("space", Text),
    required("arrays", LargeBinary),
)

cameras = Table(
    "cameras",
    metadata,
    Column("id", Text, primary_key=True),
    required("name", Text),
    required("location", Text),
    Column("username", Text),
    Column("password", Text),
    required("zones", JSON),
    required("rotate", Integer),
    # The picture's true shape before it is turned, such as "16:9".
    Column("aspect", Text),
    required("verify_tls", Boolean),
    Column("watch_location", Text),
    required("economy", Boolean),
    required("bodies", Boolean),
    required("scenes", Boolean),
    required("closed_set", Boolean),
    # "in" or "out" at a door, where each named visit is a passage.
    Column("direction", Text),
    # A scene from before then may show somebody who was erased, and is not stored.
    Column("scenes_after", Time, nullable=False, default=0),
    required("enabled", Boolean),
    Column("strictness", Float),
    Column("min_face", Integer),
    Column("wanted_fps", Float),
    # Its name in Frigate, if that is where its pictures come from.
    Column("frigate_name", Text),
    # Rises with each change by a user.
    required("version", Integer),
    # Whether the latest event about it was camera_offline.
    required("is_missed", Boolean),
    required("from_settings", Boolean),
    required("status", Text),
    Column("error", Text),
    required("fps", Float),
    required("dropped", BigInteger),
    required("overloaded", Boolean),
    Column("suggested_rotate", Integer),
    Column("suggested_aspect", Text),
    Column("watch_error", Text),
    required("load", Float),
    required("status_at", Time),
    Column("worker_id", Text),
    required("created_at", Time),
)

# For the history, which outlives a camera.
removed_cameras = Table(
    "removed_cameras",
    metadata,
    Column("id", Text, primary_key=True),
    required("name", Text),
    Column("direction", Text),
)

LONG_VISIT = 600
NAMED, NAMELESS = text("label IS NOT NULL"), text("label IS NULL")
HAS_CROPS = {
    True: text("crop_bytes > 0 AND coalesce(label, 0) > 0"),
    False: text("crop_bytes > 0 AND coalesce(label, 0) = 0"),
}
"""The condition that a visit has crops: under True for named visits, and under False for the others.

SQLite uses a partial index only for a query with the very same words. A plain `label IS NULL` would lead it to another
index, which holds all the visits without a name.
"""
RETURNING = text("visits > 1")

# camera_id is no foreign key: the history outlives a camera.
recognitions = Table(
    "recognitions",
    metadata,
    Column("id", Text, primary_key=True),
    required("camera_id", Text),
    Column("label", Integer, ForeignKey("people.label", ondelete="CASCADE")),
    required("score", Float),
    # A user has said who this is, and no worker may change that. Otherwise its name is the gate's.
    required("confirmed", Boolean),
    required("first_seen", Time),
    required("last_seen", Time),
    required("ended", Boolean),
    # Of its crops and its scene.
    required("crop_bytes", Integer),
    # The label that the latest event gave it, with 0 for unknown.
    Column("announced", Integer),
    # Where in the frame it was last seen.
    Column("box", Rectangle),
    # Longer than LONG_VISIT. All others can be found by `last_seen` in the order of `first_seen`.
    Column("is_long", Boolean, Computed(f"last_seen - first_seen > {LONG_VISIT * 10**6}", persisted=True)),
    Column("merged_from", Text),
    # Why it has no name. It outlasts a name that a user gave, so that an undo finds it.
    Column("reason", Text),
    # False if its label is only the ensemble's guess. To the rules of visits, and to learning, it then has none.
    Column("verified", Boolean, nullable=False, default=True),
    Index("recognitions_in_order", "first_seen", "id"),
    Index("recognitions_by_label", "label", "first_seen", "id"),
    Index(
        "recognitions_by_label_and_end", "label", "last_seen", "camera_id", sqlite_where=NAMED, postgresql_where=NAMED
    ),
    Index("recognitions_by_camera", "camera_id", "first_seen", "id"),
    Index("recognitions_by_camera_and_end", "camera_id", "last_seen"),
    Index("recognitions_by_both", "label", "camera_id", "first_seen", "id"),
    Index("recognitions_named", "first_seen", "id", sqlite_where=NAMED, postgresql_where=NAMED),
    Index("recognitions_named_by_camera", "camera_id", "first_seen", "id", sqlite_where=NAMED, postgresql_where=NAMED),
    Index("recognitions_by_reason", "reason", "first_seen", "id", sqlite_where=NAMELESS, postgresql_where=NAMELESS),
    Index(
        "recognitions_by_reason_and_camera",
        *("reason", "camera_id", "first_seen", "id"),
        sqlite_where=NAMELESS,
        postgresql_where=NAMELESS,
    ),
    Index("recognitions_long", "is_long", "last_seen", "first_seen"),
    Index("recognitions_by_end", "ended", "last_seen"),
    Index("recognitions_pictured", "last_seen", sqlite_where=HAS_CROPS[True], postgresql_where=HAS_CROPS[True]),
    Index("strangers_pictured", "last_seen", sqlite_where=HAS_CROPS[False], postgresql_where=HAS_CROPS[False]),
)

# The entries and exits that an admin has added. Those that a camera saw are its visits.
passages = Table(
    "passages",
    metadata,
    Column("id", Text, primary_key=True),
    required("label", Integer, ForeignKey("people.label", ondelete="CASCADE")),
    required("inside", Boolean),
    required("at", Time),
    Column("merged_from", Text),
    Index("passages_by_label", "label", "at"),
    Index("passages_in_order", "at", "id"),
)

# Whom an `unsure` visit may be.
candidates = Table(
    "candidates",
    metadata,
    required("recognition_id", Text, ForeignKey("recognitions.id", ondelete="CASCADE")),
    required("label", Integer, ForeignKey("people.label", ondelete="CASCADE")),
    required("rank", Integer),
    Column("merged_from", Text),
    Index("candidates_by_recognition", "recognition_id"),
    Index("candidates_by_label", "label"),
)

# The ensemble's, on a visit whose name is a guess.
votes = Table(
    "votes",
    metadata,
    required("recognition_id", Text, ForeignKey("recognitions.id", ondelete="CASCADE")),
    required("label", Integer, ForeignKey("people.label", ondelete="CASCADE")),
    required("weight", Float),
    Index("votes_by_recognition", "recognition_id"),
    Index("votes_by_label", "label"),
)

# Triggers note here each change to the history's size, which is the sum of all rows.
growth = Table(
    "growth",
    metadata,
    Column("serial", SERIAL, primary_key=True),
    required("visits", BigInteger),
    required("crop_bytes", BigInteger),
)

RETIRED = ""
"""The space that marks a track which its visit no longer needs.

The track's row stays for a while, so that a late report of it can be recognized as late.
"""

# The working state of recent visits.
tracks = Table(
    "tracks",
    metadata,
    Column("id", Text, primary_key=True),
    required("recognition_id", Text, ForeignKey("recognitions.id", ondelete="CASCADE")),
    required("sequence", BigInteger),
    Column("label", Integer, ForeignKey("people.label", ondelete="CASCADE")),
    required("score", Float),
    required("settled", Boolean),
    required("first_seen", Time),
    required("last_seen", Time),
    required("box", Rectangle),
    required("space", Text),
    required("vectors", Floats),
    Column("body_id", Text),
    Index("tracks_by_recognition", "recognition_id", "space"),
)

# Of a face, or with the quality 0 of a body.
crops = Table(
    "crops",
    metadata,
    Column("serial", SERIAL, primary_key=True),
    required("recognition_id", Text, ForeignKey("recognitions.id", ondelete="CASCADE")),
    required("track_id", Text),
    required("quality", Float),
    required("box", Rectangle),
    required("jpeg", LargeBinary),
    Index("crops_by_recognition", "recognition_id"),
)

# The whole frame at a visit's best moment. A visit has one at most, and only while it has crops.
scenes = Table(
    "scenes",
    metadata,
    Column("serial", SERIAL, primary_key=True),
    required("recognition_id", Text, ForeignKey("recognitions.id", ondelete="CASCADE")),
    required("track_id", Text),
    required("quality", Float),
    # It was taken between these times.
    required("since", Time),
    required("until", Time),
    required("box", Rectangle),
    required("jpeg", LargeBinary),
    Index("scenes_by_recognition", "recognition_id"),
)

# One vector for each visit that has crops. It goes with the crop that it was taken with.
faces = Table(
    "faces",
    metadata,
    Column("recognition_id", Text, ForeignKey("recognitions.id", ondelete="CASCADE"), primary_key=True),
    required("crop", SERIAL, ForeignKey("crops.serial", ondelete="CASCADE")),
    required("space", Text),
    required("quality", Float),
    Column("stranger_id", Text),
    # Whether `stranger_id` has been decided for this vector.
    required("is_placed", Boolean),
    required("dismissed", Boolean),
    required("vector", Floats),
    Index("faces_by_crop", "crop"),
    Index("faces_by_stranger", "stranger_id", "crop"),
    Index("faces_to_place", "is_placed"),
)

# A summary of each stranger's visits. It is current unless `stale_groups` names it.
strangers = Table(
    "strangers",
    metadata,
    Column("id", Text, primary_key=True),
    required("visits", Integer),
    required("first_seen", Time),
    required("last_seen", Time),
    required("dismissed", Boolean),
    required("camera_ids", JSON),
    required("recognition_ids", JSON),
    Index("strangers_in_order", "dismissed", "last_seen", "id"),
    Index("strangers_returning", "dismissed", "last_seen", "id", sqlite_where=RETURNING, postgresql_where=RETURNING),
)

# Triggers note here each stranger whose faces or visits have changed.
stale_groups = Table(
    "stale_groups",
    metadata,
    Column("serial", SERIAL, primary_key=True),
    required("stranger_id", Text),
    Index("stale_groups_by_stranger", "stranger_id"),
    sqlite_autoincrement=True,
)

corrections = Table(
    "corrections",
    metadata,
    Column("id", Text, primary_key=True),
    required("recognition_id", Text),
    required("camera_id", Text),
    Column("place", Rectangle),
    # Whom it is not. Without one, it is no face.
    Column("label", Integer, ForeignKey("people.label", ondelete="CASCADE")),
    required("created_at", Time),
    required("space", Text),
    required("vectors", Floats),
    Column("box", Rectangle),
    Column("jpeg", LargeBinary),
    Column("merged_from", Text),
    # The id of the person whose face it is. It outlasts the visit, and no merge changes it.
    Column("shows", Text),
    Index("corrections_by_camera", "camera_id"),
    Index("corrections_by_recognition", "recognition_id"),
)

# Tracks whose visit was erased or silenced while they may still be reported.
barred_tracks = Table(
    "barred_tracks",
    metadata,
    Column("id", Text, primary_key=True),
    required("heard_at", Time),
    Column("correction_id", Text, ForeignKey("corrections.id", ondelete="CASCADE")),
)

events = Table(
    "events",
    metadata,
    Column("serial", BigInteger, primary_key=True, autoincrement=False),
    required("type", Text),
    required("created_at", Time),
    # Null if the event is about a camera, or says that its recognition is gone. The id is then in `replaces`.
    Column("recognition_id", Text, ForeignKey("recognitions.id", ondelete="CASCADE")),
    Column("replaces", Text),
    required("camera_id", Text),
    Column("label", Integer, ForeignKey("people.label", ondelete="CASCADE")),
    required("score", Float),
    required("first_seen", Time),
    required("last_seen", Time),
    required("ended", Boolean),
    Column("error", Text),
    Column("reason", Text),
    # If all its news is another reason, or that a visit with no face was part of this one: the reason before.
    Column("former_reason", Text),
    Column("verified", Boolean, nullable=False, default=True),
    Index("events_by_recognition", "recognition_id"),
    Index("events_by_label", "label"),
    Index("events_by_camera", "camera_id", "serial"),
    Index("events_by_time", "created_at"),
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Text, primary_key=True),
    required("url", Text),
    required("secret", Text),
    Column("error", Text),
    required("created_at", Time),
    required("disabled", Boolean),
    required("paused_until", Time),
    required("wishes", JSON),
    Column("name", Text),
    Column("delivered", BigInteger, nullable=False, default=0),
    Column("last_delivered_at", Time),
    # The first failure since the last delivery.
    Column("failing_since", Time),
)

# When a webhook may next hear of the same thing.
cooldowns = Table(
    "cooldowns",
    metadata,
    required("webhook_id", Text, ForeignKey("webhooks.id", ondelete="CASCADE")),
    required("subject", Text),
    required("until", Time),
    # The visit whose event began it.
    Column("recognition_id", Text, ForeignKey("recognitions.id", ondelete="CASCADE")),
    Index("cooldowns_by_subject", "webhook_id", "subject", "until"),
    Index("cooldowns_by_recognition", "recognition_id"),
)

# What a webhook that chooses its events was last told of a visit, so that it also hears when that is taken back.
told = Table(
    "told",
    metadata,
    required("recognition_id", Text, ForeignKey("recognitions.id", ondelete="CASCADE")),
    required("webhook_id", Text, ForeignKey("webhooks.id", ondelete="CASCADE")),
    # A label, with 0 for unknown.
    required("announced", Integer),
    Index("told_by_recognition", "recognition_id"),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("webhook_id", Text, ForeignKey("webhooks.id", ondelete="CASCADE"), primary_key=True),
    Column("serial", BigInteger, ForeignKey("events.serial", ondelete="CASCADE"), primary_key=True),
    required("attempts", Integer),
    required("due_at", Time),
    Index("deliveries_by_event", "serial"),
    Index("deliveries_by_time", "due_at"),
)

keys = Table(
    "keys",
    metadata,
    Column("id", Text, primary_key=True),
    required("name", Text),
    required("role", Text),
    required("digest", Text),
    required("created_at", Time),
    # Null for every camera.
    Column("camera_ids", JSON(none_as_null=True)),
)

# Of a person it holds only the id, so that erasing somebody needs no change here.
audit = Table(
    "audit",
    metadata,
    Column("id", Text, primary_key=True),
    required("at", Time),
    required("key", Text),
    Column("key_id", Text),
    required("action", Text),
    Column("subject_id", Text),
    # What a camera, a key or a webhook was called at the time.
    Column("subject_name", Text),
    Index("audit_in_order", "at", "id"),
)

sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("key_id", Text, ForeignKey("keys.id", ondelete="CASCADE")),
    required("expires_at", Time),
)

# Figures only: nothing in it says who was learned.
updates = Table(
    "updates",
    metadata,
    Column("serial", Integer, primary_key=True),
    required("created_at", Time),
    required("space", Text),
    required("people", Integer),
    required("samples", Integer),
    required("nodes", Integer),
    required("error", Float),
    required("took_over", Boolean),
    required("archive", JSON),
)
