# Makes each compiler run once for the same command and inputs. After that, the file that `-o` names
# and the diagnostics are copied from $REPLAY. A command with no such file always runs.
replay() {
  local word previous='' output=- inputs=(/dev/null) saved status=0
  for word; do
    if [[ $previous = -o ]]; then output=$word; elif [[ -f $word ]]; then inputs+=("$word"); fi
    previous=$word
  done
  if [[ $output = - || $output = /dev/* ]]; then
    command "$@"
    return
  fi
  saved=$(cat - "${inputs[@]}" <<< "$* ${PATHPROF_OPTIONS-}" | cksum)
  saved=$REPLAY/${saved// /-}
  if [[ -e $saved ]]; then
    cp --remove-destination "$saved" "$output"
  else
    command "$@" 2> "$saved.stderr" && cp "$output" "$saved" || status=$?
  fi
  cat "$saved.stderr" >&2
  return $status
}
clang() { replay clang "$@"; }
clang++() { replay clang++ "$@"; }
opt() { replay opt "$@"; }
rustc() { replay rustc "$@"; }
