#!/bin/bash
# How the files here were made. PATHPROF names the command as built from commit a1d011f.
# They stand for what users have stored, so never make them again with a later one.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
build=/tmp/pathprof-samples
mkdir $build && trap 'rm -r $build' EXIT
cp "$here"/src/* $build && cd $build

# The system's headers get a path that exists nowhere, so that no report depends on them.
flags=(-g -fdebug-prefix-map=/usr=/sysroot/usr)
cp "$("$PATHPROF" flags --header)" .
cc() { "$PATHPROF" cc "${flags[@]}" -I. "$@"; }
into() { LLVMPROF_OUTPUT=$1 "${@:2}"; }

cc -O2 score.c -o score
into optimized.out ./score 100
into fours.out ./score 100 fours
"$PATHPROF" merge optimized.out fours.out -o merged.out

cc -O2 --pp-at=source score.c -o score
into source.out ./score 100

# A second build, with an edit, runs into a copy of the first one's file.
cp source.out rebuilt.out
sed 's/n % 4 == 0 || n < 0/n % 4 == 0/' score.c > edited.c && mv edited.c score.c
cc -O2 --pp-at=source score.c -o score
into rebuilt.out ./score 60
cp "$here"/src/score.c .

cc -O2 -g0 score.c -o score
into no-lines.out ./score 100

cc -O1 bits.c -o bits
into hashed.out ./bits

"$PATHPROF" c++ "${flags[@]}" -O2 shapes.cc -o shapes
into inlined.out ./shapes

cat > Cargo.toml <<END
package = { name = "tokens", version = "0.0.0", edition = "2024" }
bin = [{ name = "tokens", path = "tokens.rs" }]
END
into rust.out "$PATHPROF" cargo --pp-include='fun:tokens::*' run --quiet --release

cc -O2 --pp-mode=sample score.c -o score
into sampled.out ./score 100000000
"$PATHPROF" merge sampled.out -o sampled-merged.out

cc -O2 --pp-mode=trace --pp-at=source score.c -o score
"$PATHPROF" wpp record -o score.wpp -- ./score 100

cc -O1 --pp-mode=trace pair.c -pthread -o pair
"$PATHPROF" wpp record -o pair.wpp -- ./pair 3 4

cc -O1 --pp-mode=sample pair.c -pthread -o pair
"$PATHPROF" causal run -o pair.coz --speedup 50 --length 50ms -- ./pair 2500 300000

cp ./*.out ./*.wpp pair.coz pair.coz.paths "$here"
