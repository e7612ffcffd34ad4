# Copy this file into `.github/workflows/`, and keep `dist/` in .gitignore.
# It builds, tests and zips the stack on Windows, with AMD's HIP SDK and Microsoft's libraries.
name: windows

on:
  pull_request:
  schedule:
    - cron: "47 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: windows-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  # Four variables of the repository: where rocsmith's source is, the commit to use, and the address
  # and SHA-256 of the HIP SDK's installer.
  ROCSMITH_GIT: ${{ vars.ROCSMITH_GIT }}
  ROCSMITH_REV: ${{ vars.ROCSMITH_REV }}
  SDK_URL: ${{ vars.HIP_SDK_URL }}
  SDK_SHA256: ${{ vars.HIP_SDK_SHA256 }}
  # Short, since many tools stop at paths of 260 characters.
  ROCSMITH_CACHE_DIR: C:\rs

defaults:
  run:
    shell: pwsh

jobs:
  build:
    # It has no GPU, so GPU tests are reported as built only. Name a runner of your own to run them.
    runs-on: windows-2022
    timeout-minutes: 180
    steps:
      - name: Keep the sources' own line ends
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/cache@v4
        id: rocsmith
        with:
          path: ~/.rocsmith/bin
          key: rocsmith-${{ runner.os }}-${{ runner.arch }}-${{ env.ROCSMITH_REV }}
      - name: Build rocsmith
        if: steps.rocsmith.outputs.cache-hit != 'true'
        run: cargo install rocsmith --locked --root "$HOME/.rocsmith" --git "$env:ROCSMITH_GIT" --rev "$env:ROCSMITH_REV"

      - uses: actions/cache@v4
        id: sdk
        with:
          path: C:\Program Files\AMD\ROCm
          key: hip-sdk-${{ env.SDK_SHA256 }}
      - name: Install the HIP SDK
        if: steps.sdk.outputs.cache-hit != 'true'
        run: |
          $installer = "$env:RUNNER_TEMP\hip-sdk.exe"
          Invoke-WebRequest -Uri $env:SDK_URL -OutFile $installer
          if ((Get-FileHash $installer -Algorithm SHA256).Hash -ne $env:SDK_SHA256) {
            throw "the installer does not have the hash in HIP_SDK_SHA256"
          }
          $setup = Start-Process $installer -ArgumentList -install -NoNewWindow -Wait -PassThru
          exit $setup.ExitCode

      - name: Enter Visual Studio's environment
        run: |
          $vswhere = "${env:ProgramFiles(x86)}\Microsoft Visual Studio\Installer\vswhere.exe"
          $studio = & $vswhere -latest -products * -property installationPath
          & "$studio\Common7\Tools\Launch-VsDevShell.ps1" -Arch amd64 -HostArch amd64 -SkipAutomaticLocation
          foreach ($name in "PATH", "INCLUDE", "LIB", "LIBPATH") {
            Add-Content $env:GITHUB_ENV "$name=$([Environment]::GetEnvironmentVariable($name))"
          }
          Add-Content $env:GITHUB_PATH "$HOME\.rocsmith\bin"

      # One command a step: PowerShell would go on after one that fails.
      - run: rocsmith doctor
      - run: rocsmith dist --format zip --out dist
      - run: rocsmith test --out dist
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: windows
          path: |
            dist/zip
            dist/manifest.json
            dist/logs
            dist/test
