# What all jobs have in common. They run in an unprivileged container, where no namespace can be
# made, and so build with the image's own ROCm: `--env host`.
.rocsmith:
  # A variable of the project. The image holds rocsmith, git, ROCm, CMake, Ninja, and the packages
  # that the recipes name. Pin it by digest: shards that had different images cannot be joined.
  image: $ROCSMITH_IMAGE
  # GPU tests are only built unless the runner passes /dev/kfd and /dev/dri in. With runners that are
  # tagged by GPU, drop `--shards`, add `tags: [$ROCSMITH_JOB_GPUS]`, and pass `--require-gpu`.
  variables:
    ROCSMITH_JOB_GPUS: no-gpu
    ROCSMITH_SWEEP_OPTIONS: --tier standard --locked
    ROCSMITH_CACHE_DIR: /tmp/rocsmith
  interruptible: true
  before_script:
    # The checkout belongs to root, and git trusts no other user's.
    - export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0="$CI_PROJECT_DIR"
  # The last whole sweep balances the next ones.
  cache:
    key: rocsmith-times
    paths: [dist/sweep/report.json]
    policy: $ROCSMITH_TIMES_POLICY
    unprotect: true
