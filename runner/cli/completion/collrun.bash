# shellcheck shell=bash
# Completion for collrun and its *_perf names. The program itself says what may follow.

_collrun() {
  # COMP_WORDS is also split at = and :, and the program wants whole words.
  local -a words answer
  local line=${COMP_LINE:0:COMP_POINT} word
  # shellcheck disable=SC2162 # A backslash keeps a word together.
  read -a words <<<"${line}_"
  words[-1]=${words[-1]%_}
  mapfile -t answer < <("${words[0]/#\~\//$HOME/}" __complete "${words[@]:1}" 2>/dev/null)

  # Bash replaces only what follows the last of those characters, which it gives as $2.
  local kept=${words[-1]%"$2"}
  COMPREPLY=()
  for word in "${answer[@]:1}"; do
    word=${word#"$kept"}
    [[ $word == *[![:alnum:]_,.=+-]* ]] && printf -v word %q "$word"
    COMPREPLY+=("$word")
  done
  case ${answer[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
}

complete -F _collrun collrun \
  {all_reduce,reduce,alltoallv,all_gather,reduce_scatter,broadcast,alltoall,sendrecv}_perf{,_mpi}
