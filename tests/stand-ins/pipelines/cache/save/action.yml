name: save
description: A stand-in, which keeps its files below $STORAGE.
inputs:
  path: { description: As for the real one. }
  key: { description: As for the real one. }
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        mkdir -p "$STORAGE/cache"
        cp --parents '${{ inputs.path }}' "$STORAGE/cache"
