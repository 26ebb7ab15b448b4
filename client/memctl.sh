#!/bin/sh
# A memd client that needs only curl. It prints the API's JSON, and expects a running daemon.
set -eu

socket="${MEMD_HOME:-$HOME/.local/state/memd}/memd.sock"

usage() {
    cat >&2 <<'USAGE'
usage: memctl.sh search QUERY [NAME=VALUE]...
       memctl.sh add TITLE [BODY [TYPE]]       a BODY of - is read from standard input
       memctl.sh show ID
       memctl.sh list | tags [NAME=VALUE]...
       memctl.sh briefing | status | wait
USAGE
    exit 2
}

call() {
    route=$1
    shift
    curl --silent --show-error --fail-with-body --noproxy '*' --write-out '\n' \
        --unix-socket "$socket" "$@" "http://memd/v1/$route" && return
    [ $? -ne 7 ] || echo 'memctl.sh: the daemon is not running. Run `memd start`.' >&2
    exit 2
}

get() {
    route=$1
    shift
    for pair; do
        shift
        set -- "$@" --data-urlencode "$pair"
    done
    call "$route" --get --data-urlencode "cwd=$PWD" "$@"
}

# Standard input as a JSON string.
quote() {
    printf '"'
    tr -d '\000-\010\013-\037' |
        sed -e 's/\\/\\\\/g' -e 's/"/\\"/g' -e "s/$(printf '\t')/\\\\t/g" |
        awk '{ printf "%s%s", (NR > 1 ? "\\n" : ""), $0 }'
    printf '"'
}

field() {
    printf '"%s": ' "$1"
    printf '%s' "$2" | quote
}

[ $# -gt 0 ] || usage
command=$1
shift
case $command in
search)
    [ $# -gt 0 ] || usage
    query=$1
    shift
    get search "q=$query" "$@"
    ;;
show)
    [ $# -eq 1 ] || usage
    get "entries/$(printf '%s' "$1" | od -An -v -tx1 | tr -d '\n' | tr -s ' ' % | sed 's/%$//')"
    ;;
list) get entries "$@" ;;
tags | briefing | status) get "$command" "$@" ;;
wait) call wait --request POST ;;
add)
    [ $# -gt 0 ] || usage
    body=${2-}
    [ "$body" != - ] || body=$(cat)
    printf '{%s, %s, %s, %s}' "$(field cwd "$PWD")" "$(field title "$1")" \
        "$(field body "$body")" "$(field type "${3-}")" |
        call entries --header 'Content-Type: application/json' --data-binary @-
    ;;
*) usage ;;
esac
