#!/bin/sh
# Stands in for Bubblewrap, which cannot start inside pari's sandbox. It only runs the command.
case $1 in
--help) echo '--argv0 --as-pid-1 --perms --ro-bind-fd' && exit ;;
--version) echo 'bubblewrap 0.11.0' && exit ;;
esac
while [ $# -gt 0 ] && [ "$1" != -- ]; do
    case $1 in
    --argv0) name=$2 ;;
    --chdir) cd "$2" || exit ;;
    esac
    shift
done
[ $# -gt 1 ] || exit 0
shift
exec bash --norc -c 'exec -a "$0" "$@"' "${name:-$1}" "$@"
