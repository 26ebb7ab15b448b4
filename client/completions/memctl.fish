# fish completion for memctl. The daemon knows the commands, so this file never goes out of date.
function __memctl_complete
    command memctl complete -- (commandline --current-process --cut-at-cursor | string collect) 2>/dev/null
    if test $status -eq 3
        set -l word (commandline --current-token --cut-at-cursor)
        set -l option (string match --regex -- '^--[^=]*=' "$word")
        printf '%s\n' "$option"(__fish_complete_path (string replace -- "$option" '' "$word"))
    end
end

complete --command memctl --no-files --arguments '(__memctl_complete)'
