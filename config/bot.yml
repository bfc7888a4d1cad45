# yaml-language-server: $schema=bot.schema.json
# Six nightlies of GPU libraries. Only `repo` and `workflow` are required; docs/reference/config.md
# has every key. With a personal token the bot files nothing in a repository where you have no
# role, so `bot poll --dry-run` is safe to try as it stands.

# defaults:
#   issue: {repo: my-org/ci-health}   # file the issues in a repository of yours

watches:
  - name: deepspeed-mi200
    repo: deepspeedai/DeepSpeed
    workflow: amd-mi200.yml
    branch: master
    issue:
      template: ci-test-failure.md   # the title that the workflow's own last step uses,
      adopt: true                    # so its issue is taken over, and closed on recovery

  - name: mori-nightly
    repo: ROCm/mori
    workflow: nightly.yml
    confirm: publishes to PyPI, from any branch

  - name: torchcomms
    repo: meta-pytorch/torchcomms
    workflow: build_test.yaml        # runs on push; it can be re-run, but not dispatched
    branch: main

  - name: torchcomms-wheels
    repo: meta-pytorch/torchcomms
    workflow: build_wheels_linux.yml
    branch: nightly
    expect_every: 24h                # a cron in another repository pushes this branch

  - name: atom-mmstar
    repo: ROCm/ATOM
    workflow: atom-mmstar-ci.yaml
    dispatch:
      inputs:
        run_qwen35_35b_a3b_fp8: true # with the default, the run fails on purpose
    metrics:                           # its score can fall a long way while it stays green
      - artifact: mmstar-validation-*
        files: "**/atom_mmstar_client.log"
    # Automatic retries spend GPU hours, so they are off until you ask:
    # retry: {rerun: transient, dispatch: [missed], max_per_day: 1}
    # So is `bot bisect`, which runs older commits to find the one that broke it:
    # bisect:
    #   branch: bot/bisect           # a scratch branch; or `commit_input: NAME`, if an input takes one
    #   max_runs: 10                 # for one search, whatever happens
    #   auto: false                  # true searches for each new failure, at most once a day

  - name: rccl-multi-node
    repo: ROCm/rccl
    workflow: therock-ci.yml         # a called workflow has no runs, so watch its caller
    branch: develop
    jobs: ["*Test multi-node"]
    must_run: [{job: "*gfx950*Test multi-node", step: Test gfx950}]
    dispatch:
      workflow: therock-test-packages-multi-node.yml
      inputs:
        amdgpu_families: gfx950-dcgpu
        test_runs_on: nova-linux-slurm-scale-runner
        artifact_run_id: "{{ run.id }}"
    confirm: takes four nodes for up to four hours
