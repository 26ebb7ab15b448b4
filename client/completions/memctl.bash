# bash completion for memctl. The daemon knows the commands, so this file never goes out of date.
_memctl() {
    local line=${COMP_LINE:0:COMP_POINT} offers value head quote=
    COMPREPLY=()
    offers=$(command memctl complete -- "$line" 2>/dev/null)
    if (($? == 3)); then
        compopt -o default 2>/dev/null
        return 0
    fi
    # bash replaces only "$2": the part of the word after any = or : or opening quote.
    head=${line%"$2"}
    head=${head##*[[:space:]]}
    if [[ $head == *[\"\'] ]]; then
        quote=1 head=${head%?}
    fi
    while IFS=$'\t' read -r value _; do
        value=${value#"$head"}
        if [[ -z $value ]]; then
            continue
        elif [[ -z $quote ]]; then
            printf -v value %q "$value"
            COMPREPLY+=("$value")
        elif [[ $value != *[\"\'\$\`\\!]* ]]; then
            COMPREPLY+=("$value")
        fi
    done <<<"$offers"
}

complete -F _memctl memctl
