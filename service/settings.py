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
    port: int = Field(
        8000, ge=0, le=65535, description="The port to listen on. With 0, the service takes any free port."
    )
    data_dir: Path = Field(Path("~/.facelearn"), description="The folder for the database and the main key.")
    api_key: SecretStr | None = Field(
        None, description="The API's main key. If you give none, one is made and kept in the data folder."
    )
    allow_origin: Annotated[list[str], NoDecode] = Field(
        [],
        description="The origin of a web app that may call the API from a browser, such as https://app.example. May "
        "be repeated.",
    )
    front_end: FrontEndName | None = Field(
        None,
        description="The front end, which finds faces and turns each into a vector. The choice is stored for later "
        "starts, and is classic at first.",
    )
    model_dir: Path | None = Field(
        None,
        description="A folder that holds the two model files of the front end deep. With it, the files are not "
        "downloaded.",
    )
    projection: Path | None = Field(
        None,
        description="A projection for the front end, in a file that `facelearn fit-projection` has made. It is stored "
        "with the choice of front end.",
    )
    embedder: Path | None = Field(
        None,
        description="A calibrated ONNX file with a network that the front end deep uses in place of SFace. The file's "
        "path is stored for later starts.",
    )
    runtime: RuntimeName = Field(
        DEFAULT_RUNTIME,
        description="The library that runs the networks of the front end deep. Each one but opencv needs an extra to "
        "be installed.",
    )
    device: str = Field("cpu", description="The device on which the runtime runs the networks, such as cuda or gpu.")
    learner: LearnerName | None = Field(
        None,
        description="The learner, which is trained on the enrolled faces. The choice is stored for later starts, and "
        "is amcs at first.",
    )
    camera: Annotated[list[str], NoDecode] = Field(
        [],
        repr=False,
        description="A camera to watch while this service runs: a URL, a file or a device. May be repeated.",
    )
    no_workers: bool = Field(False, description="Run only the API, and leave the rest to `facelearn worker`.")
    cores: int | None = Field(
        None,
        ge=1,
        le=1024,
        description="How many cores to keep busy. By default, facelearn takes all the cores that the system lets it "
        "use.",
    )
    capture_processes: int | None = Field(
        None,
        ge=0,
        le=64,
        description="How many separate processes watch the cameras. With 0, the main process watches them. By "
        "default, a machine with five cores or more starts as many as the cameras need.",
    )
    redis_url: SecretStr | None = Field(
        None, description="The URL of a Redis server, through which any number of processes can share the work."
    )
    database_url: SecretStr | None = Field(
        None, description="The URL of a PostgreSQL database, to use in place of SQLite in the data folder."
    )
    mqtt_url: SecretStr | None = Field(None, description="The MQTT broker to publish to, as mqtt://user:password@host.")
    mqtt_prefix: str = Field("facelearn", description="The first level of this service's MQTT topics.")
    mqtt_discovery_prefix: str = Field(
        "homeassistant", description="The MQTT topic under which Home Assistant looks for entities."
    )
    frigate_url: SecretStr | None = Field(
        None,
        description="The address of a Frigate for which the service names people, as https://user:password@host:8971.",
    )
    frigate_prefix: str = Field(
        "frigate", description="The prefix of Frigate's MQTT topics, which is Frigate's `topic_prefix` setting."
    )
    frigate_verify_tls: bool = Field(
        False,
        description="Verify Frigate's TLS certificate. A self-signed certificate, such as the one that Frigate makes "
        "for itself, is then refused.",
    )
    log_format: Literal["text", "json"] = Field("text", description="The format of the log's lines on standard error.")

    strictness: float = Field(
        0,
        ge=-1,
        le=1,
        description="How sure the service must be before it gives a name: from -1, for fewer misses, to 1, for fewer "
        "false names.",
    )
    self_update: bool | None = Field(
        None,
        description="Learn from visits that are named beyond doubt. By default, this is on only for the front end "
        "deep.",
    )
    fps: float = Field(FPS, ge=1, le=60, description="How many frames of each camera to analyse each second.")
    min_face: int = Field(MIN_FACE, ge=24, le=4096, description="The smallest face to look for, in pixels.")
    visit_gap: float = Field(
        VISIT_GAP, ge=2, le=3600, description="How many seconds somebody must be out of sight for their visit to end."
    )
    doubtful_hours: float = Field(
        16,
        gt=0,
        le=744,
        description="How many hours somebody may be inside before their exit is taken to have been missed.",
    )

    max_photo_mb: float = Field(
        UploadLimits.photo_mb, gt=0, description="The largest photo file that is accepted, in megabytes."
    )
    max_photo_megapixels: float = Field(
        UploadLimits.photo_megapixels,
        gt=0,
        description="The largest photo that is accepted, in megapixels. The size is read from the photo's header.",
    )
    max_clip_mb: float = Field(
        UploadLimits.clip_mb, gt=0, description="The largest clip file that is accepted, in megabytes."
    )
    max_clip_seconds: float = Field(
        UploadLimits.clip_seconds,
        gt=0,
        description="The longest clip, or recording from a camera, in seconds. The gaps in a clip do not count.",
    )
    max_clip_side: int = Field(
        UploadLimits.clip_side, gt=0, description="The longest side that a clip's frames may have, in pixels."
    )
    max_clip_frames: int = Field(
        UploadLimits.clip_frames, ge=3, description="The most frames that are examined in one clip or recording."
    )
    max_clip_samples: int = Field(
        UploadLimits.clip_samples, gt=0, description="The most samples that are kept from one clip or recording."
    )
    max_request_files: int = Field(500, gt=0, description="The most files that one request may hold.")
    max_request_mb: float = Field(1000, gt=0, description="The largest request that uploads files, in megabytes.")
    max_json_mb: float = Field(1, gt=0, description="The largest request that is not an upload, in megabytes.")
    max_name_length: int = Field(
        LONGEST_NAME, gt=0, description="The most characters in a name, such as that of a person or a camera."
    )
    max_page_size: int = Field(1000, gt=0, description="The most items that one page of a list may hold.")
    history_days: float = Field(30, gt=0, le=36500, description="How many days visits are kept in the history.")
    history_mb: float = Field(
        2000,
        gt=0,
        description="The largest size of the history, in megabytes. Past it, the oldest crops are deleted, and then "
        "the oldest visits.",
    )
    audit_days: float = Field(400, gt=0, le=36500, description="How many days the audit's entries are kept.")
    unknown_crop_days: float = Field(
        7,
        ge=0,
        le=36500,
        description="How many days the crops of visits without a name are kept. With 0, none are stored.",
    )
    crop_days: float | None = Field(
        None,
        ge=0,
        le=36500,
        description="How many days the crops of named visits are kept. By default, they are kept as long as the "
        "history.",
    )

    def crop_days_for(self, *, is_named: bool) -> float:
        if not is_named:
            return self.unknown_crop_days
        return self.history_days if self.crop_days is None else self.crop_days

    @property
    def longest_stay(self) -> float:
        """The seconds inside after which somebody's exit is taken to have been missed."""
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
