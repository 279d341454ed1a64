#!/usr/bin/env bash
# Builds, checks and profiles each benchmark under cases/, into results/. It needs CANN's
# environment, cmake, and python3 with numpy. What is done is skipped, so it can be run again.
#
#     ./run.sh                  every benchmark
#     ./run.sh copy-000 ...     some of them
#
# ASCEND_RT_VISIBLE_DEVICES chooses the card. Then: tilewright bench THIS_FOLDER --collect
set -u
cd "$(dirname "$0")" || exit 2
suite=$PWD

if command -v msopprof >/dev/null; then
    profiler=(msopprof)
elif command -v msprof >/dev/null; then
    profiler=(msprof op)
else
    echo "Neither msopprof nor msprof is on the PATH; source CANN's set_env.sh first." >&2
    exit 2
fi

version_in() {
    cat "$@" 2>/dev/null | grep -i -m 1 '^version=' | cut -d = -f 2
}
home=${ASCEND_HOME_PATH:-/usr/local/Ascend/cann}
cann=${CANN_VERSION:-$(version_in "$home"/*/ascend_toolkit_install.info "$home"/compiler/version.info)}
driver=${DRIVER_VERSION:-$(version_in /usr/local/Ascend/driver/version.info)}

measure() (
    project=$suite/cases/$1
    results=$suite/results/$1
    mkdir -p "$results/build" && cd "$results/build" &&
        cmake "$project" && cmake --build . &&
        python3 "$project/scripts/gen_data.py" &&
        timeout "${TIMEOUT_SECONDS:-300}" ./demo &&
        python3 "$project/scripts/verify_result.py" &&
        timeout "${TIMEOUT_SECONDS:-300}" "${profiler[@]}" --output="$results/profile" ./demo
)

[ $# -gt 0 ] || set -- cases/*
failures=0
for path in "$@"; do
    name=$(basename "$path")
    if [ ! -f "cases/$name/CMakeLists.txt" ]; then
        echo "$name is not under $suite/cases" >&2
        exit 2
    fi
    [ -f "results/$name/done" ] && continue
    rm -rf "results/$name"
    # The profiler refuses a folder that others may write to.
    (umask 027 && mkdir -p "results/$name/profile")
    if (umask 027 && measure "$name") >"results/$name/log" 2>&1; then
        printf 'cann=%s\ndriver=%s\n' "$cann" "$driver" >"results/$name/done"
        echo "$name: done"
    else
        failures=$((failures + 1))
        echo "$name: failed, see $suite/results/$name/log"
    fi
    rm -rf "results/$name/build"
done
[ "$failures" -eq 0 ]
