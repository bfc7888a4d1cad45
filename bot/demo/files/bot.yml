# The demo's config: config/bot.yml, with some automatic retries, a bisect, and fixes.
watches:
  - name: deepspeed-mi200
    repo: deepspeedai/DeepSpeed
    workflow: amd-mi200.yml
    branch: master
    issue: {template: ci-test-failure.md, adopt: true}
    fix: {pins: {file: constraints.txt}, auto: [pin]}

  - name: mori-nightly
    repo: ROCm/mori
    workflow: nightly.yml
    confirm: publishes to PyPI, from any branch

  - name: torchcomms
    repo: meta-pytorch/torchcomms
    workflow: build_test.yaml
    branch: main
    retry: {rerun: transient, before_issue: true}

  - name: torchcomms-wheels
    repo: meta-pytorch/torchcomms
    workflow: build_wheels_linux.yml
    branch: nightly
    expect_every: 24h

  - name: atom-mmstar
    repo: ROCm/ATOM
    workflow: atom-mmstar-ci.yaml
    dispatch:
      inputs:
        run_qwen35_35b_a3b_fp8: true
    retry: {dispatch: [missed]}
    metrics:
      - artifact: mmstar-validation-*
        files: "**/atom_mmstar_client.log"
    bisect: {commit_input: atom_commit}
    fix: {}

  - name: rccl-multi-node
    repo: ROCm/rccl
    workflow: therock-ci.yml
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
