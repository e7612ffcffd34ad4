name: upload
description: A stand-in, which keeps its files below $STORAGE.
inputs:
  name: { description: As for the real one. }
  path: { description: As for the real one. }
  overwrite: { description: As for the real one. }
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        mkdir -p "$STORAGE/artifacts"
        cp -r '${{ inputs.path }}' "$STORAGE/artifacts/${{ inputs.name }}"
