#compdef collrun
# Completion for collrun. The program itself says what may follow.

_collrun() {
  local -a answer
  answer=("${(@f)$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
  case $answer[1] in
    files) compset -P 1 '--*='; _files ;;
    folders) compset -P 1 '--*='; _files -/ ;;
    *) compadd -- "${(@)answer[2,-1]}" ;;
  esac
}

# This file is either loaded from $fpath on the first Tab, or sourced.
if [[ $funcstack[1] == _collrun ]]; then
  _collrun "$@"
else
  compdef _collrun collrun
fi
