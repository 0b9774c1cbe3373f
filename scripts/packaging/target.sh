# shellcheck shell=bash disable=SC2034 # The scripts that source this use its variables.
# Reads the arguments BINARY ARCH FOLDER that the scripts here share, and enters a temporary folder.
umask 022
here=$(dirname "$(readlink -f "$0")")
checkout=${here%/scripts/*}
fail() { echo "package: $*" >&2 && exit 1; }

binary=$(readlink -e "$1") || fail "there is no $1"
architecture=$2
mkdir -p "$3"
out=$(readlink -f "$3")
[[ $(readelf --dynamic "$binary") != *NEEDED* ]] || fail "$1 needs shared libraries; make static builds one that does not"

triplet=$(dpkg-architecture -a "$architecture" -q DEB_HOST_GNU_TYPE 2>/dev/null)
export STRIP=$triplet-strip EMULATOR=
[[ $architecture == "$(dpkg --print-architecture)" ]] || EMULATOR=qemu-${triplet%%-*}
version=$(${EMULATOR:+"$EMULATOR"} "$binary" version -o table --config /dev/null | cut -d' ' -f2)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
