# Sourced. Installs the npm packages listed in the file $packages, and puts them on the PATH of `isolated`.
. "$root/scripts/namespace.sh"
node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null ||
    fail "This needs Node.js 22 or newer. Put it first on the PATH."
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

clean_path=$agents/node_modules/.bin:$(dirname "$(node -p process.execPath)"):$clean_path
