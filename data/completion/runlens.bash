# bash completion for runlens. The program itself says what can follow.
# shellcheck shell=bash
_runlens() {
  local line=${COMP_LINE:0:COMP_POINT} words=() piece
  # bash cuts words at = and : too, so join what stands together.
  for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    if [[ $line == [[:space:]]* || ${#words[@]} == 0 ]]; then words+=(""); fi
    line=${line#"${line%%[![:space:]]*}"}
    words[-1]+=${line:0:${#piece}}
    line=${line:${#piece}}
  done
  words=("${words[@]/#\~\//$HOME/}")
  words=("${words[@]//[\"\']/}")

  local value=${words[-1]} candidate
  [[ $value == --*=* ]] && value=${value#*=}
  local kept=${value%"$2"}
  COMPREPLY=()
  while IFS=$'\t' read -r candidate _; do
    case $candidate in
      :0) compopt -o default ;;
      :*) ;;
      *) COMPREPLY+=("${candidate#"$kept"}") ;;
    esac
  done < <("${words[0]}" __complete "${words[@]:1}" 2>/dev/null </dev/null)
}

complete -F _runlens runlens kubectl-runlens
