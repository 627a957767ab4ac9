# Sourced by the other scripts, which set $root first. Messages go to stderr: stdout belongs to the command they run.

venv=$root/.venv
python=$venv/bin/python

say() { printf '%s\n' "$*" >&2; }
fail() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }
recent_enough() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' >/dev/null 2>&1; }

# Install a Debian package. Fails where that cannot be done.
apt_install() {
    [ "$(id -u)" = 0 ] && have apt-get || return 1
    say "Installing Debian's $1."
    apt-get update -qq >&2 || say "Some package lists could not be updated. Trying with those that are here."
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$1" >&2
}

# Make a virtual environment in the folder $1, replacing what is there.
make_venv() {
    chosen=
    for name in "${PYTHON:-python3}" python python3.14 python3.13 python3.12 python3.11; do
        recent_enough "$name" || continue
        chosen=$name
        if "$name" -c 'import ensurepip' 2>/dev/null; then break; fi
    done
    if [ -z "$chosen" ]; then
        found=$("${PYTHON:-python3}" --version 2>&1) || found="no Python"
        fail "Kandev needs Python 3.11 or newer, and found $found. Install one, or set PYTHON to its path."
    fi
    "$chosen" -m venv --clear "$1" >&2 ||
        fail "$chosen could not make $1. On Debian and Ubuntu, install python3-venv. Then run this again."
}

# Bring .venv up to date. $1 is "runtime", or "dev" for the test and lint tools too.
set_up() {
    # The stamp is written last, so an interrupted install is done again. A moved checkout changes it too.
    stamp=$venv/kandev-$1.stamp
    wanted="$root $(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)"
    if [ -x "$python" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ]; then return; fi

    have git || fail "Kandev needs git. Install it, then run this again."
    if ! { recent_enough "$python" && "$python" -m pip --version >/dev/null 2>&1; }; then
        if [ -e "$venv" ]; then say "$venv is incomplete, or its Python is gone. Making it again."; fi
        make_venv "$venv"
    fi
    say "Installing Kandev's $1 dependencies into $venv. This happens once, and again when they change."
    if [ "$1" = dev ]; then project='.[dev]'; else project=.; fi
    (cd "$root" && "$python" -m pip install --quiet --disable-pip-version-check -c constraints.txt -e "$project" >&2) ||
        fail "The install failed; pip's reason is above. Run this again, and if it still fails, delete $venv first."
    printf '%s\n' "$wanted" | tee "$venv/kandev-runtime.stamp" >"$stamp"
}
