"""Every setting, once: each field is both an option of `facelearn serve` and a FACELEARN_ variable."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from pydantic import Field, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from facelearn.pipeline.engine.defaults import FPS, LONGEST_NAME, MIN_FACE, VISIT_GAP
from facelearn.pipeline.frontends.table import FRONT_ENDS
from facelearn.pipeline.inference.table import DEFAULT_RUNTIME, RUNTIMES
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.service.learners import LEARNERS

if TYPE_CHECKING:
    FrontEndName: TypeAlias = str
    ProjectedName: TypeAlias = str
    LearnerName: TypeAlias = str
    RuntimeName: TypeAlias = str
else:
    FrontEndName, LearnerName, RuntimeName = Literal[*FRONT_ENDS], Literal[*LEARNERS], Literal[*RUNTIMES]
    ProjectedName = Literal[*(name for name, kind in FRONT_ENDS.items() if kind.takes_projection)]

ORIGIN = r"[a-z][a-z\d+.-]*://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?"
USUAL_PORTS = {"http": ":80", "https": ":443"}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FACELEARN_", env_ignore_empty=True, hide_input_in_errors=True, allow_inf_nan=False, frozen=True
    )

    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on; 0 takes a free one.")
    data_dir: Path = Field(Path("~/.facelearn"), description="The folder for the database and the key.")
    api_key: SecretStr | None = Field(None, description="The key. Without it, one is made and kept in the data folder.")
    allow_origin: Annotated[list[str], NoDecode] = Field(
        [], description="A web app that may call the API from a browser, as https://app.example. May be repeated."
    )
    front_end: FrontEndName | None = Field(None, description="The choice is stored; it is classic at first.")
    model_dir: Path | None = Field(None, description="A folder with deep's two files, in place of downloading them.")
    projection: Path | None = Field(None, description="A file from fit-projection. It is stored with the front end.")
    embedder: Path | None = Field(
        None, description="A calibrated ONNX file for deep, in place of SFace. Its path is stored."
    )
    runtime: RuntimeName = Field(DEFAULT_RUNTIME, description="What runs deep's networks. The others are extras.")
    device: str = Field("cpu", description="Where the runtime runs them, such as cuda or gpu.")
    learner: LearnerName | None = Field(None, description="The choice is stored; it is amcs at first.")
    camera: Annotated[list[str], NoDecode] = Field(
        [], repr=False, description="A URL, file or device to watch while this service runs. May be repeated."
    )
    no_workers: bool = Field(False, description="Run only the API, and leave the rest to `facelearn worker`.")
    cores: int | None = Field(
        None, ge=1, le=1024, description="The cores to keep busy. By default, all that the system lets it use."
    )
    capture_processes: int | None = Field(
        None,
        ge=0,
        le=64,
        description="Processes that watch the cameras; with 0, serve's own does. By default, on five cores or more, "
        "as many as the cameras need.",
    )
    redis_url: SecretStr | None = Field(None, description="With it, any number of processes share the work.")
    database_url: SecretStr | None = Field(None, description="PostgreSQL, in place of SQLite in the data folder.")
    mqtt_url: SecretStr | None = Field(None, description="A broker to publish to, as mqtt://user:password@host.")
    mqtt_prefix: str = Field("facelearn", description="The first level of this service's topics.")
    mqtt_discovery_prefix: str = Field("homeassistant", description="Where Home Assistant looks for entities.")
    frigate_url: SecretStr | None = Field(
        None, description="A Frigate to name people for, as https://user:password@host:8971."
    )
    frigate_prefix: str = Field("frigate", description="The `topic_prefix` of its MQTT topics.")
    frigate_verify_tls: bool = Field(False, description="Refuse a self-signed certificate, such as Frigate's own.")
    log_format: Literal["text", "json"] = Field("text", description="Of the lines on standard error.")

    strictness: float = Field(0, ge=-1, le=1, description="From -1, for fewer misses, to 1, for fewer false names.")
    self_update: bool | None = Field(None, description="Learn from visits that are named beyond doubt. On for deep.")
    fps: float = Field(FPS, ge=1, le=60, description="Frames to analyse a second, for each camera.")
    min_face: int = Field(MIN_FACE, ge=24, le=4096, description="The smallest face to look for, in pixels.")
    visit_gap: float = Field(
        VISIT_GAP, ge=2, le=3600, description="Seconds out of sight after which a visit has ended."
    )
    doubtful_hours: float = Field(
        16, gt=0, le=744, description="Hours inside after which somebody's exit is taken to have been missed."
    )

    max_photo_mb: float = Field(UploadLimits.photo_mb, gt=0, description="The largest photo file.")
    max_photo_megapixels: float = Field(
        UploadLimits.photo_megapixels, gt=0, description="The largest photo, judged from its header."
    )
    max_clip_mb: float = Field(UploadLimits.clip_mb, gt=0, description="The largest clip file.")
    max_clip_seconds: float = Field(
        UploadLimits.clip_seconds,
        gt=0,
        description="The longest clip without its gaps, or recording from a camera.",
    )
    max_clip_side: int = Field(
        UploadLimits.clip_side, gt=0, description="The longest side of a clip's frames, in pixels."
    )
    max_clip_frames: int = Field(UploadLimits.clip_frames, ge=3, description="Frames examined in a clip or recording.")
    max_clip_samples: int = Field(UploadLimits.clip_samples, gt=0, description="Samples kept from a clip or recording.")
    max_request_files: int = Field(500, gt=0, description="Files in one request.")
    max_request_mb: float = Field(1000, gt=0, description="The largest upload.")
    max_json_mb: float = Field(1, gt=0, description="The largest request that is not an upload.")
    max_name_length: int = Field(LONGEST_NAME, gt=0, description="Characters in the name of a person or a camera.")
    max_page_size: int = Field(1000, gt=0, description="Items in a page of results.")
    history_days: float = Field(30, gt=0, le=36500, description="How long recognitions are kept.")
    history_mb: float = Field(
        2000, gt=0, description="The size past which the oldest crops are deleted, and then the oldest recognitions."
    )
    audit_days: float = Field(400, gt=0, le=36500, description="How long entries of the audit are kept.")
    unknown_crop_days: float = Field(
        7, ge=0, le=36500, description="How long strangers' crops are kept; 0 stores none."
    )
    crop_days: float | None = Field(
        None, ge=0, le=36500, description="How long named visits' crops are kept, if not as long as the history."
    )

    def crop_days_for(self, *, is_named: bool) -> float:
        if not is_named:
            return self.unknown_crop_days
        return self.history_days if self.crop_days is None else self.crop_days

    @property
    def longest_stay(self) -> float:
        """In seconds."""
        return self.doubtful_hours * 3600

    @property
    def upload_limits(self) -> UploadLimits:
        return UploadLimits(
            photo_mb=self.max_photo_mb,
            photo_megapixels=self.max_photo_megapixels,
            clip_mb=self.max_clip_mb,
            clip_seconds=self.max_clip_seconds,
            clip_side=self.max_clip_side,
            clip_frames=self.max_clip_frames,
            clip_samples=self.max_clip_samples,
        )

    @field_validator("data_dir", "model_dir", "projection", "embedder")
    @classmethod
    def _expand(cls, path: Path | None) -> Path | None:
        return path and path.expanduser()

    @field_validator("camera", "allow_origin", mode="before")
    @classmethod
    def _split(cls, values: str | list[str]) -> list[str]:
        return values.split() if isinstance(values, str) else values

    @field_validator("allow_origin")
    @classmethod
    def _as_a_browser_sends_them(cls, given: list[str]) -> list[str]:
        origins = [origin.lower().removesuffix("/") for origin in given]
        if not all(re.fullmatch(ORIGIN, origin, re.ASCII) for origin in origins):
            raise ValueError(
                "An origin is a scheme, a host in ASCII and perhaps a port, such as https://app.example:8443, with no "
                "path and no *. Separate several with spaces."
            )
        return [origin.removesuffix(USUAL_PORTS.get(origin.partition(":")[0], "")) for origin in origins]

    @field_validator("mqtt_prefix")
    @classmethod
    def _is_a_node_id(cls, prefix: str) -> str:
        if not re.fullmatch(r"[\w-]{1,64}", prefix, re.ASCII):
            raise ValueError("Home Assistant allows only letters, digits, _ and - here, and we allow 64 of them.")
        return prefix

    @field_validator("mqtt_discovery_prefix", "frigate_prefix")
    @classmethod
    def _is_a_topic(cls, prefix: str) -> str:
        if not (prefix.isprintable() and len(prefix) <= 200 and re.fullmatch(r"[^/+#]+(/[^/+#]+)*", prefix)):
            raise ValueError("It must be a topic of up to 200 characters, without +, # or an empty level.")
        return prefix

    @field_validator("frigate_url")
    @classmethod
    def _can_be_followed(cls, url: SecretStr | None, others: ValidationInfo) -> SecretStr | None:
        if url and not re.fullmatch(r"https?://([^/?#@\s]*@)?[^/?#@\s]+(/[^?#@\s]*)?", url.get_secret_value()):
            raise ValueError("It must look like http://host:5000 or https://user:password@host:8971, percent-encoded.")
        if url and not others.data.get("mqtt_url"):
            raise ValueError("It needs --mqtt-url too, with the broker that Frigate publishes to.")
        return url

    @field_validator("redis_url")
    @classmethod
    def _has_workers_of_its_own(cls, url: SecretStr | None, others: ValidationInfo) -> SecretStr | None:
        if url and others.data.get("capture_processes"):
            raise ValueError("It does not go with --capture-processes. Run `facelearn worker capture` several times.")
        return url

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key is not None and not (key and all("!" <= character <= "~" for character in key.get_secret_value())):
            raise ValueError("The key must be printable ASCII without spaces, and not empty.")
        return key
