#!/bin/sh
# Stands in for a C compiler or an archiver in `cargo xtask cross`, and leaves its output empty.
for argument; do
    case $argument in
    -out:*) : >"${argument#-out:}" ;;
    -Fo*) : >"${argument#-Fo}" ;;
    *.a) : >"$argument" ;;
    esac
done
