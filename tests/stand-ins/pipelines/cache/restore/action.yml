name: restore
description: A stand-in, which keeps its files below $STORAGE.
inputs:
  path: { description: As for the real one. }
  key: { description: As for the real one. }
  restore-keys: { description: As for the real one. }
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        if [ -d "$STORAGE/cache" ]; then cp -r "$STORAGE/cache/." .; fi
