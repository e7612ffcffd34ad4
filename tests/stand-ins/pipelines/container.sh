#!/bin/sh
# Runs a command as an unprivileged container would: in the root $IMAGE, as a user without
# capabilities who can make no namespace. It sees the current folder, and $REAL as `rocsmith`.
exec bwrap --unshare-all --unshare-user --disable-userns --uid 1000 --gid 1000 --cap-drop ALL \
    --ro-bind "$IMAGE" / --dev /dev --proc /proc --tmpfs /tmp \
    --bind "$PWD" /tmp/build --chdir /tmp/build --ro-bind "$REAL" /tmp/bin/rocsmith \
    --setenv PATH /tmp/bin:/usr/bin --setenv HOME /nonexistent --unsetenv TMPDIR -- "$@"
