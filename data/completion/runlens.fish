# fish completion for runlens. The program itself says what can follow.
function __runlens_complete
    set -l typed (commandline -opc | string replace -r '^~/' "$HOME/")
    set -l current (commandline -ct)
    set -l flag (string match -r -- '^--[^=]*=' "$current")
    set -l lines ($typed[1] __complete $typed[2..] "$current" 2>/dev/null </dev/null)
    if test "$lines[-1]" = :0
        set lines (__fish_complete_path (string replace -r -- '^--[^=]*=' '' "$current")) :0
    end
    for line in $lines[..-2]
        printf '%s%s\n' "$flag" $line
    end
end

for program in runlens kubectl-runlens
    complete -c $program -e
    complete -c $program -f -a '(__runlens_complete)'
end
