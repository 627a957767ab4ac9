# Sourced. Defines `isolated`, which runs a command with only loopback, a scratch HOME and none of your environment.
PATH=$PATH:/usr/sbin:/sbin
{ have unshare && have ip; } || fail "This needs Linux, with unshare (util-linux) and ip (iproute2)."
if [ "$(id -u)" = 0 ]; then as_root=; else as_root=--map-root-user; fi
unshare --net $as_root true || fail "No network namespace could be made. Allow user namespaces, or run this as root."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
clean_path=$(dirname "$(command -v git)"):/usr/bin:/bin
isolated() {
    unshare --net $as_root sh -c 'ip link set lo up && exec "$@"' sh \
        env -i PATH="$clean_path" HOME="$scratch" LANG=C.UTF-8 TERM="${TERM:-dumb}" "$@"
}
