#compdef memctl
# zsh completion for memctl. The daemon knows the commands, so this file never goes out of date.
_memctl() {
    local offers offer value about
    local -a described
    offers=$(command memctl complete -- "${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)
    if (($? == 3)); then
        compset -P '--[^=]#='
        _files
        return
    fi
    for offer in ${(f)offers}; do
        value=${offer%%$'\t'*} about=${offer#*$'\t'}
        value=${value//\\/\\\\}
        described+=("${value//:/\\:}${about:+:$about}")
    done
    _describe memctl described
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    _memctl "$@"
else
    compdef _memctl memctl
fi
