"""Rewrites the lower part of each page in docs/reference from the code: .venv/bin/python scripts/reference.py"""

import inspect
import re
from collections import Counter
from pathlib import Path
from unittest.mock import MagicMock

import typer

from facelearn import Gallery, Match, Visit, Watcher, models
from facelearn.models.learners import Learner
from facelearn.service import cli
from facelearn.service.api.app import create_app
from facelearn.service.settings import Settings

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
MARK = "<!-- scripts/reference.py writes the rest. -->\n"


def one_line(text):
    return " ".join((text or "").split())


def listed(names):
    return ", ".join(f"`{name}`" for name in names)


def routes():
    document = create_app(MagicMock(), "key").openapi()
    schemas = document["components"]["schemas"]
    sections, replies = {}, {}

    def name_of(schema):
        return schema.get("$ref", "").rpartition("/")[2]

    def fields_of(name):
        """A list of faces is what such a reply is about, so their fields are spelled out."""
        properties = schemas[name]["properties"]
        return ", ".join(
            f"faces: [{{{fields_of(name_of(schema['items']))}}}]" if field == "faces" else field
            for field, schema in properties.items()
        )

    def taken(operation):
        names = [each["name"] for each in operation.get("parameters", []) if each["in"] != "path"]
        names = [f"{name}?" for name in names if name not in ("limit", "cursor")]
        for body in operation.get("requestBody", {}).get("content", {}).values():
            schema = schemas.get(name_of(body["schema"]), body["schema"])
            names += [name + "?" * (name not in schema.get("required", [])) for name in schema["properties"]]
        return f" (`{', '.join(dict.fromkeys(names))}`)" if names else ""

    def given(operation):
        status, reply = min(operation["responses"].items())
        for kind, content in reply.get("content", {}).items():
            if not (name := name_of(content.get("schema", {}))):
                return kind
            item = re.sub(r"^Page_(\w+)_$", r"\1", name)
            replies[item] = fields_of(item)
            return ("" if status == "200" else f"{status} ") + (item if item == name else f"{item}[]")
        return status

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            tag, line = operation["tags"][0], f"- **{operation['summary'].capitalize()}**: `{method.upper()} {path}`"
            if tag != "compreface":  # Its fields are CompreFace's to define.
                text = one_line(operation.get("description", "").partition("\n\n")[0])
                line += f"{taken(operation)} → {given(operation)}. {text}".rstrip()
            sections.setdefault(tag.capitalize(), []).append(line)
    compatible = sections.pop("Compreface")
    sections["Replies"] = [f"- {name}: `{fields}`" for name, fields in sorted(replies.items())]
    for title, lines in (sections | {"CompreFace": compatible}).items():
        yield from (f"## {title}", "", *lines, "")


def commands():
    def walk(group, path):
        for name, command in group.commands.items():
            is_group = hasattr(command, "commands")
            if not is_group or command.invoke_without_command:
                yield f"{path}{name}", command
            if is_group:
                yield from walk(command, f"{path}{name} ")

    def own(command):
        """serve and worker take every setting, and those have their own page."""
        takes_settings = {each.name for each in command.params} >= set(Settings.model_fields)
        return [each for each in command.params if not (takes_settings and each.name in Settings.model_fields)]

    def is_argument(parameter):
        return parameter.param_type_name == "argument"

    def spelled(parameter):
        if is_argument(parameter):
            return parameter.name.upper() + "…" * (parameter.nargs < 0)
        return "/".join(parameter.opts + parameter.secondary_opts)

    def explained(parameter):
        default = "" if parameter.default is None or parameter.default is False else f" Default: {parameter.default}."
        return f"- `{spelled(parameter)}`: {parameter.help}{default}"

    every = dict(walk(typer.main.get_command(cli.app), ""))
    uses = Counter(explained(each) for command in every.values() for each in own(command) if not is_argument(each))
    shared = [line for line, count in uses.items() if count > 2]
    one_each = {line.partition(":")[0]: line for line in shared}
    yield from ("## Shared options", "", *one_each.values(), "", "## Commands", "")
    for name, command in every.items():
        needed = [each for each in own(command) if is_argument(each) or each.required]
        usage = " ".join([name, *(spelled(each) if each.required else f"[{spelled(each)}]" for each in needed)])
        lines = [explained(each) for each in own(command) if each.help and explained(each) not in shared]
        yield from (f"**`{usage}`**: {one_line(command.help)}", "", *lines, "")


def settings():
    yield from ("| Option | Default | Meaning |", "|---|---|---|")
    for name, schema in Settings.model_json_schema()["properties"].items():
        field = Settings.model_fields[name]
        choices = [choice for kind in schema.get("anyOf", [schema]) for choice in kind.get("enum", [])]
        default = "" if field.default in (None, []) or field.default is False else f"{field.default} "
        meaning = f"{listed(choices)}. " * bool(choices) + field.description
        yield f"| `--{name.replace('_', '-')}` | {default}| {meaning} |"


def library():
    def call(name, function):
        parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
        return f"`{name}({', '.join(str(each.replace(annotation=each.empty)) for each in parameters)})`"

    def members(owner):
        for name, member in vars(owner).items():
            member = getattr(owner, name)
            if not name.startswith("_") and (callable(member) or isinstance(member, property)):
                spelled = f"`{name}`" if isinstance(member, property) else call(name, member)
                yield f"- {spelled}: {one_line(member.__doc__)}".removesuffix(": ")

    def section(title, text, owner):
        text = re.sub(r"docs/(\S+)\.md", r"[The manual](../\1.md)", one_line(text))
        yield from (f"## {title}", "", text, "", *members(owner), "")

    yield from section("Gallery", f"{call('Gallery', Gallery)}: {Gallery.__doc__}", Gallery)
    yield from section("Watcher", Watcher.__doc__, Watcher)
    for result in (Match, Visit):
        yield from section(result.__name__, result.__doc__, result)
    yield from section("Every learner", Learner.__doc__, Learner)
    for name in models.__all__:
        learner = getattr(models, name)
        yield from section(name, f"{call(name, learner)}: {learner.__doc__}", learner)


def pages():
    """Each page's path, and the text that it should have."""
    for write in (routes, commands, settings, library):
        path = FOLDER / f"{write.__name__}.md"
        introduction = path.read_text(encoding="utf-8").partition(MARK)[0]
        yield path, re.sub(r"\n{3,}", "\n\n", f"{introduction}{MARK}\n" + "\n".join(write())).rstrip() + "\n"


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, encoding="utf-8")
