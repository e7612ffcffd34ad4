name: Set up rocsmith
description: Puts rocsmith on PATH, with all that its locked environment needs.

runs:
  using: composite
  steps:
    - uses: actions/cache@v4
      with:
        path: ~/.rocsmith/bin
        key: rocsmith-${{ runner.os }}-${{ runner.arch }}-${{ env.ROCSMITH_REV }}
    - shell: bash
      run: |
        echo ~/.rocsmith/bin >> "$GITHUB_PATH"
        PATH=~/.rocsmith/bin:$PATH
        if ! command -v rocsmith; then
          cargo install rocsmith --locked --root ~/.rocsmith \
            --git "${ROCSMITH_GIT:?set this variable of the repository}" \
            --rev "${ROCSMITH_REV:?set this variable of the repository}"
        fi
        if [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ]; then
          sudo apt-get update
          sudo apt-get install --yes bubblewrap debian-archive-keyring mmdebstrap uidmap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
        fi
        rocsmith doctor
