"""`facelearn webhooks`."""

import re
from typing import Annotated, Literal

import typer

from facelearn.service.cli.client import ApiKey, Client, DataDir, Url
from facelearn.service.cli.output import AsJson, Json, complain, local_time, print_json, print_table, say
from facelearn.service.errors import Refusal

app = typer.Typer()
PATH, CHOICES = "/v1/webhooks", "Choosing events"
ADDRESS = (
    "Where to send the events, such as ntfys://HOST/TOPIC, or https://… for a program. "
    "With -, the address is read from standard input."
)


def _choice(*names: str, help: str) -> object:
    return typer.Option(*names, help=help, rich_help_panel=CHOICES)


Which = Annotated[str, typer.Argument(help="The webhook's name or id.")]
Name = Annotated[str | None, typer.Option(help="What to call the webhook.")]
Types = Annotated[
    list[str] | None,
    _choice("--type", help="Only events of this type, such as unknown or camera_offline. May be repeated."),
]
Reasons = Annotated[
    list[str] | None,
    _choice(
        "--reason", help="Only visits that have no name for this reason, such as stranger or unsure. May be repeated."
    ),
]
Cameras = Annotated[list[str] | None, _choice("--camera", help="Only this camera, by name or id. May be repeated.")]
Groups = Annotated[list[str] | None, _choice("--group", help="Only people in this group. May be repeated.")]
Known = Annotated[
    bool | None, _choice("--known/--unknown", help="Only visits with a name, or only visits without one.")
]
Hours = Annotated[str | None, _choice(help="Only events in these hours, such as 22:00-06:00.")]
Days = Annotated[str | None, _choice(help="Only events on these days, such as sat,sun.")]
Zone = Annotated[
    str | None,
    _choice("--tz", help="The time zone of --hours and --days, such as Europe/Oslo. Without it, they go by UTC."),
]
Cooldown = Annotated[float | None, _choice(help="Send the same kind of alert only once in this many seconds.")]
CooldownPer = Annotated[
    Literal["camera", "face"] | None,
    _choice(
        help="Which alerts --cooldown takes for the same. With camera, the same person at the same camera, "
        "and all unknown people count as one. With face, the same face at any camera, so that strangers are "
        "told apart."
    ),
]
Picture = Annotated[
    Literal["face", "scene", "none"] | None, typer.Option("--image", help="Which picture to send with an event.")
]


@app.callback(invoke_without_command=True)
def webhooks(
    context: typer.Context, as_json: AsJson = False, url: Url = None, api_key: ApiKey = None, data_dir: DataDir = None
) -> None:
    """List the webhooks, which alert phones and programs, and their deliveries. Or add, change, test or delete one."""
    if context.invoked_subcommand is None:
        with Client.find(url, api_key, data_dir) as client:
            page = client.items(PATH)
        print_json(page) if as_json else _show(page["items"])


@app.command()
def add(
    context: typer.Context,
    address: Annotated[str, typer.Argument(help=ADDRESS)],
    name: Name = None,
    types: Types = None,
    reasons: Reasons = None,
    cameras: Cameras = None,
    groups: Groups = None,
    known: Known = None,
    hours: Hours = None,
    days: Days = None,
    tz: Zone = None,
    cooldown: Cooldown = None,
    cooldown_per: CooldownPer = None,
    image: Picture = None,
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Add a webhook, which sends events to an address from now on."""
    with Client.under(context, url, api_key, data_dir) as client:
        _tell(client.call("POST", PATH, json=_body(client, context.params)), as_json=as_json)


@app.command()
def change(
    context: typer.Context,
    webhook: Which,
    address: Annotated[str | None, typer.Option(help=ADDRESS)] = None,
    name: Name = None,
    types: Types = None,
    reasons: Reasons = None,
    cameras: Cameras = None,
    groups: Groups = None,
    known: Known = None,
    hours: Hours = None,
    days: Days = None,
    tz: Zone = None,
    cooldown: Cooldown = None,
    cooldown_per: CooldownPer = None,
    image: Picture = None,
    clear: Annotated[
        list[str] | None, _choice(help="Remove one of the webhook's choices of events, such as hours. May be repeated.")
    ] = None,
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Change a webhook's address, its name or its choice of events. What you leave out stays as it is."""
    fields = {"type": "types", "reason": "reasons", "camera": "camera_ids", "group": "groups"}
    cleared = {fields.get(each, each): 0 if each == "cooldown" else None for each in clear or ()}
    with Client.under(context, url, api_key, data_dir) as client:
        body = cleared | _body(client, context.params)
        _tell(client.call("PATCH", _path(client, webhook), json=body), as_json=as_json)


@app.command("test")
def send_test(
    context: typer.Context, webhook: Which, url: Url = None, api_key: ApiKey = None, data_dir: DataDir = None
) -> None:
    """Send a test message to a webhook. The exit status is 1 if the message does not arrive."""
    with Client.under(context, url, api_key, data_dir) as client:
        result = client.call("POST", f"{_path(client, webhook)}/test")
    if not result["delivered"]:
        raise Refusal(result["error"])
    say(result["error"] or "The test was delivered.")


@app.command()
def retry(
    context: typer.Context, webhook: Which, url: Url = None, api_key: ApiKey = None, data_dir: DataDir = None
) -> None:
    """Try at once to deliver the events that are waiting for a webhook."""
    with Client.under(context, url, api_key, data_dir) as client:
        waiting = client.call("POST", f"{_path(client, webhook)}/retry")["waiting"]
    say(f"Trying what waits now: {waiting}." if waiting else "Nothing waits for it.")


@app.command()
def delete(
    context: typer.Context, webhook: Which, url: Url = None, api_key: ApiKey = None, data_dir: DataDir = None
) -> None:
    """Delete a webhook, and the events that are waiting for it."""
    with Client.under(context, url, api_key, data_dir) as client:
        client.call("DELETE", _path(client, webhook))
    say(f"Deleted {webhook}.")


def _path(client: Client, webhook: str) -> str:
    return f"{PATH}/{client.id_of(PATH, 'webhook', webhook)}"


def _body(client: Client, options: Json) -> Json:
    """The request's fields for the options that were given."""
    plain = ("name", "types", "reasons", "groups", "known", "hours", "tz", "cooldown", "cooldown_per")
    body = {name: options[name] for name in plain if options[name] not in (None, (), [])}
    if address := options["address"]:
        # Every user of the machine could read a token in the process list.
        address = typer.prompt("Address", hide_input=True, err=True) if address == "-" else address
        body["url"] = re.sub(r"^https://(?=ntfy\.sh/)", "ntfys://", address)  # To the API, it would be a program.
    if options["cameras"]:
        body["camera_ids"] = [client.id_of("/v1/cameras", "camera", each) for each in options["cameras"]]
    if options["days"]:
        body["days"] = options["days"].lower().replace(",", " ").split()
    if image := options["image"]:
        body |= {"include_image": False} if image == "none" else {"image": image}
    return body


def _tell(webhook: Json, *, as_json: bool) -> None:
    if as_json:
        return print_json(webhook)
    _show([webhook])
    if (webhook["hours"] or webhook["days"]) and not webhook["tz"]:
        complain("Its hours and days go by UTC. Give --tz for your own clock.")
    if webhook["secret"]:
        say(f"Its events are signed with this secret, which cannot be shown again: {webhook['secret']}")
    return None


def _show(webhooks: list[Json]) -> None:
    def row(each: Json) -> tuple[object, ...]:
        last = local_time(each["last_delivered_at"]) if each["last_delivered_at"] else "never"
        return each["name"] or "", each["url"], each["delivered"], last, each["waiting"], each["id"]

    headers = ("Name", "Address", "Delivered", "Last", "Waiting", "Id")
    print_table(headers, map(row, webhooks), empty="There is no webhook. Make one with `webhooks add`.")
    for webhook in webhooks:
        if webhook["error"]:
            say(f"{webhook['name'] or webhook['url']}: {webhook['error']}")
