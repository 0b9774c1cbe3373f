#compdef runlens kubectl-runlens
# zsh completion for runlens. The program itself says what can follow.
_runlens() {
  local -a typed lines
  typed=("${(@)words[1,CURRENT-1]/#\~\//$HOME/}")
  typed=("${(@Q)typed}" "${(Q)PREFIX}")
  lines=("${(@f)$("$typed[1]" __complete "${(@)typed[2,-1]}" 2>/dev/null </dev/null)}")
  [[ $PREFIX == --*=* ]] && compset -P 1 '*='
  if [[ $lines[-1] == :0 ]]; then
    _files
    return
  fi
  lines=("${(@)lines[1,-2]//:/\\:}")
  lines=("${(@)lines/$'\t'/:}")
  _describe runlens lines
}

if [[ $funcstack[1] == _runlens ]]; then _runlens "$@"; else compdef _runlens runlens kubectl-runlens; fi
