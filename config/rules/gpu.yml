# CUDA, HIP, HSA, NCCL and RCCL, and results that are not accurate enough.

- name: a GPU that is out of memory
  kind: memory
  weight: 82
  match:
    - '(CUDA|HIP|XPU)( error:)? out of memory|(cuda|hip)Error(OutOfMemory|MemoryAllocation)'
    - 'CUDA_ERROR_OUT_OF_MEMORY|RESOURCE_EXHAUSTED: Out of memory|(CU|HIP)BLAS_STATUS_ALLOC_FAILED'
    - 'Free memory on device .* is less than|No available memory for the cache'

- name: failing hardware
  kind: gpu
  transient: true
  weight: 92
  match:
    - 'uncorrectable (ECC|NVLink) error|GPU has fallen off the bus|GPU is lost'
    - 'CUDA-capable device\(s\) (is/are|is|are) busy or unavailable'

- name: a kernel that faulted or hung
  kind: gpu
  weight: 90
  match:
    - 'Memory access fault by GPU|HW Exception by GPU|HSA_STATUS_ERROR|NVRM: Xid'
    - 'Queue aborting with status|GPU core ?dump (created|failed)'
    - 'block: \[\d+,\d+,\d+\], thread: .* Assertion'

- name: a collective that never finished
  kind: gpu
  weight: 88
  match: 'Watchdog caught collective operation timeout|ProcessGroupNCCL.s watchdog got stuck'

- name: no usable GPU
  kind: gpu
  weight: 80
  match:
    - '(?i)no (CUDA|HIP|ROCm)(-capable device is detected| GPUs are available)|hipErrorNoDevice'
    - 'NVIDIA-SMI has failed|Failed to initialize NVML|Found no NVIDIA driver|driver version is insufficient'
    - 'could not select device driver|nvidia-container-cli: .*error|ROCk module is NOT loaded'
    - 'Unable to open /dev/kfd|/dev/kfd.?: no such file'

- name: the result of a call to NCCL or RCCL, which says less than their warning or last error
  kind: gpu
  weight: 70
  at_most: 70
  match:
    - 'unhandled (cuda|system) error|internal error - please report|remote process exited or there was'
    - '^nccl(Unhandled\w+|System|Internal|Remote)Error: |invalid usage \(run with NCCL_DEBUG|^ncclInvalidUsage: '
  unless: '^(E|FAILED) '  # pytest
  after: '^Last error:$'

- name: the heading of that last error
  match: '^Last error:$'
  after: '^\S'
  within: 1

- name: a last error that is about another rank, and so no passing fault of the network
  kind: gpu
  match: '^(nccl)?[Ss]ocket\w+: |^NET/\w+ ?: '

- name: an error from the runtime or a library
  kind: gpu
  weight: 78
  match:
    - '\b(CUDA|Cuda|HIP|Hip|cuDNN|MIOpen|rocBLAS) ((?i:runtime )?[Ee]rror|failure)(:| \d| [''(]| at )'
    - '\b(cuda|hip)Error[A-Z]\w+|\bCUDA_ERROR_[A-Z]|Triton Error \[(CUDA|HIP)\]'
    - '\b(CUBLAS|CUDNN|CUSOLVER|CUSPARSE|HIPBLAS)_STATUS_\w*(FAILED|ERROR|NOT_|INVALID|BAD_)'
    - '\b[NR]CCL (error|failure)\b|\bnccl(Unhandled\w+|System|Internal|Remote)Error|ncclInvalid\w+'

- name: a warning from NCCL or RCCL that reports a failure
  kind: gpu
  weight: 71
  match: '[NR]CCL WARN .*((?i:fail|error|timeout)|Duplicate GPU|[Cc]ompletion)'

- name: any other of their warnings, many of which are harmless
  kind: gpu
  weight: 36
  match: '[NR]CCL WARN '

- name: Triton's compiler, which quotes the kernel before it gives the reason
  match: '\.CompilationError: at \d+:\d+:'
  context: '^(E +)?\w+(Error|Exception)\('
  within: 40

- name: wrong results in nccl-tests or rccl-tests
  kind: test
  weight: 80
  match: 'Out of bounds values *: *[1-9]\d* FAILED'

- name: a score below its threshold
  kind: accuracy
  weight: 76
  match:
    - '(?i)(accuracy|score\b|exact.match|pass@\d).*(\bbelow|\b(less|lower) than| < ).*(threshold|baseline|expect|min|target|required)'
    - '(?i)\baccuracy (test |check )?(failed|regression|dropped|too low)|\bfail_accuracy\b'
    - '(?i)(error|fail\w*)\b.*\baccuracy\b.*(\d <|below|threshold)'

- name: numbers that differ
  kind: test
  match: 'Tensor-likes are not (close|equal)|Not equal to tolerance|Scalars are not (close|equal)|Arrays are not'
  context: ['Mismatched elements', '(Greatest|Max) absolute difference|^(E +)?Absolute difference']
  within: 8
