# Sourced. Installs the npm packages listed in the file $packages, and defines `isolated`, which runs a command
# with only loopback, a scratch HOME and none of your environment.
PATH=$PATH:/usr/sbin:/sbin
{ have unshare && have ip; } || fail "This needs Linux, with unshare (util-linux) and ip (iproute2)."
node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null ||
    fail "This needs Node.js 22 or newer. Put it first on the PATH."
if [ "$(id -u)" = 0 ]; then as_root=; else as_root=--map-root-user; fi
unshare --net $as_root true || fail "No network namespace could be made. Allow user namespaces, or run this as root."
set_up dev

agents=${KANDEV_REAL_AGENTS:-${XDG_CACHE_HOME:-$HOME/.cache}/kandev/real-agents}
mkdir -p "$agents"
agents=$(CDPATH='' cd -- "$agents" && pwd -P)
missing=
while read -r package; do
    manifest=$agents/node_modules/${package%@*}/package.json
    [ "$(node -p 'require(process.argv[1]).version' "$manifest" 2>/dev/null)" = "${package##*@}" ] ||
        missing="$missing $package"
done <"$packages"
if [ -n "$missing" ]; then
    say "Installing$missing into $agents."
    npm install --prefix "$agents" --ignore-scripts --save-exact --no-audit --no-fund $missing >&2
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
clean_path=$agents/node_modules/.bin:$(dirname "$(node -p process.execPath)"):$(dirname "$(command -v git)"):/usr/bin:/bin
isolated() {
    unshare --net $as_root sh -c 'ip link set lo up && exec "$@"' sh \
        env -i PATH="$clean_path" HOME="$scratch" LANG=C.UTF-8 TERM="${TERM:-dumb}" "$@"
}
