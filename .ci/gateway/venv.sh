# shellcheck shell=bash
# venv NAME PACKAGE...: installs the packages once, and prints the folder of their commands.
venv() {
    local folder="${XDG_CACHE_HOME:-$HOME/.cache}/tower-terse/$1"
    shift
    [[ -x $folder/bin/pip ]] || python3 -m venv "$folder" >&2
    "$folder/bin/pip" install --quiet --disable-pip-version-check "$@" >&2 && echo "$folder/bin"
}
