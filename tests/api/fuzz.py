"""Runs Schemathesis against a real server, as an admin. scripts/fuzz-api starts this without a network."""

import json
import subprocess
import sys
import tempfile

from kandev.git.repository import create_repository
from tests.harness import Kandev

# What Kandev would run, fetch or open. Left out of the document, so that no value is made up for them.
NEVER_GENERATED = {
    *("command", "command_prefix", "cli_flags", "env_vars", "prepare_script", "setup_script"),
    *("url", "local_path", "workspace_path", "copy_files"),
}
LEFT_OUT = ("/api/v1/events", "/api/v1/folders")  # one never ends, and the other lists this machine's folders
OPTIONS = ["--checks=not_a_server_error", "--phases=fuzzing", "--max-examples=20", "--seed=1", "--warnings=off"]
FILL = """
import json
from kandev.accounts.users import ensure_owner
from tests.everything import one_of_everything, references
print(json.dumps(references(one_of_everything(ensure_owner(), {checkout!r}, receiver="127.0.0.1:{port}"))))
"""


def aimed(document, ids):
    """The document with real ids, so that calls get past “not found”. Invalid examples still bring other ids."""
    for path in LEFT_OUT:
        del document["paths"][path]
    for schema in document["components"]["schemas"].values():
        fields = schema.get("properties", {})
        for name in fields.keys() & ids:
            fields[name] = {"anyOf": [{"enum": [str(ids[name])]}, {"enum": [str(ids[name]), "", "nothing", None]}]}
        for name in fields.keys() & NEVER_GENERATED:
            del fields[name]
        schema["required"] = [name for name in schema.get("required", []) if name in fields]
    for operations in document["paths"].values():
        for operation in operations.values():
            for parameter in operation["parameters"]:
                if parameter["in"] == "path":
                    parameter["schema"] = {"type": "string", "enum": [str(ids[parameter["name"]])]}
    return document


def main():
    with tempfile.TemporaryDirectory() as folder, Kandev(folder, PYTHONPATH=sys.path[0]) as kandev:
        create_repository(kandev.folder / "shop", {"README.md": "# Shop\n"})
        ids = json.loads(kandev.python(FILL.format(checkout=f"{folder}/shop", port=kandev.port)))
        api = kandev.client()  # its token is not the one in `ids`, so it is not revoked
        (kandev.folder / "openapi.json").write_text(json.dumps(aimed(api.get("/openapi.json"), ids)))
        command = ["schemathesis", "run", "openapi.json", f"--url={kandev.url}", *OPTIONS, *sys.argv[1:]]
        command.append(f"--header=Authorization: Bearer {api.token}")
        # Deleting comes last, so that the other calls find their records.
        codes = [
            subprocess.run([*command, f"--{which}-method=DELETE"], cwd=folder).returncode
            for which in ("exclude", "include")
        ]
        return f"Failed. The server logged:\n{kandev.log}" if any(codes) or "Traceback" in kandev.log else 0


if __name__ == "__main__":
    sys.exit(main())
