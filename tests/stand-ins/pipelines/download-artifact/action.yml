name: download
description: A stand-in, which keeps its files below $STORAGE.
inputs:
  pattern: { description: As for the real one. }
  path: { description: As for the real one. }
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        mkdir -p '${{ inputs.path }}'
        cp -r "$STORAGE"/artifacts/${{ inputs.pattern }} '${{ inputs.path }}'
