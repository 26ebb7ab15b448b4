#!/bin/sh
# A memd client that needs only curl. It prints the API's JSON, and expects a running daemon.
set -eu

folder=$PWD
patience=30 # seconds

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
    # The path of a socket has a low limit, which a relative one stays under.
    CDPATH='' cd -- "${MEMD_HOME:-$HOME/.local/state/memd}" 2>/dev/null || not_running
    curl --disable --silent --show-error --fail-with-body --noproxy '*' --write-out '\n' \
        --max-time "$patience" --unix-socket memd.sock "$@" "http://memd/v1/$route" && return
    case $? in
    7) not_running ;;
    28) echo "memctl.sh: the daemon has not answered for $patience s. Run \`memd restart\`." >&2 ;;
    esac
    exit 2
}

not_running() {
    echo 'memctl.sh: the daemon is not running. Run `memd start`.' >&2
    exit 2
}

get() {
    route=$1
    shift
    for pair; do
        case $pair in *=*) ;; *) usage ;; esac # curl would take NAME@FILE for a file to send
        shift
        set -- "$@" --data-urlencode "$pair"
    done
    call "$route" --get --data-urlencode "cwd=$folder" "$@"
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
wait)
    patience=0 # no limit
    call wait --request POST
    ;;
add)
    [ $# -gt 0 ] || usage
    body=${2-}
    [ "$body" != - ] || body=$(cat)
    printf '{%s, %s, %s, %s}' "$(field cwd "$folder")" "$(field title "$1")" \
        "$(field body "$body")" "$(field type "${3-}")" |
        call entries --header 'Content-Type: application/json' --data-binary @-
    ;;
*) usage ;;
esac
