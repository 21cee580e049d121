"""The kinds of line that tell of a failure, and how much each weighs. The first that fits a line is taken."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from ..diagnosis import Cause

TRIGGERS = ("rror", "RROR", "xception", "fail", "NCCL WARN", "what():", "atchdog", "illed", "CANCELLED", "Segmentation")
"""A line is looked at only if it holds one of these. Each costs a pass over the whole log."""


class Weight(IntEnum):
    ECHO = 0
    """What a rank says when another has failed."""
    HINT = 1
    """May be an echo too, so any rank's own error outweighs it."""
    ERROR = 2
    """A rank's own, unless an echo came before it."""
    ROOT = 3
    """No other failure brings it about."""


@dataclass(frozen=True, eq=False)
class Sign:
    weight: Weight
    expression: str
    cause: Cause = Cause.UNKNOWN
    meaning: str = ""
    advice: str = ""
    retry: bool = False
    blames_hardware: bool = False
    is_of_the_speaker: bool = True
    """False for a fault of something shared, where the first to notice it is no suspect."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.expression)


_CHECK_THE_HOST = "Restart without the suspect, and run `gpufleet check` on it. Only that or accept.yml convicts it."

GPU_FAULT = Sign(
    Weight.ROOT,
    r"(?i:(?<!no )uncorrectable (?:ECC|NVLink) error (?:encountered|detected))"
    r"|CUDA_ERROR_(?:CONTAINED|ECC_UNCORRECTABLE|NVLINK_UNCORRECTABLE)"
    r"|cudaError(?:Contained|ECCUncorrectable|NvlinkUncorrectable)|peer GPU memory over nvlink or a hardware error"
    r"|GPU is lost|GPU has fallen off the bus|GPU requires reset",
    Cause.GPU_HARDWARE,
    "a GPU reported a hardware error",
    f"{_CHECK_THE_HOST} Where several hosts share an NVLink domain, the first to report need not be the faulty one.",
    retry=True,
    blames_hardware=True,
)
PORT_ERROR = Sign(
    Weight.ROOT,
    r"Got (?:non-fatal )?async (?:error )?event.{0,60}(?:port error|(?:device|local) catastrophic|device fatal)",
    Cause.NETWORK,
    "a fabric port or its adapter went down",
    f"{_CHECK_THE_HOST} fabric.yml shows whether its switch saw the link flap.",
    retry=True,
    blames_hardware=True,
)
KILLED_FOR_MEMORY = Sign(
    Weight.ROOT,
    r"(?i:out of memory): Killed process|oom[-_]kill event|OOMKilled|Exceeded job memory limit"
    # In newer releases of Slurm, only this line of srun's names the host.
    r"|tasks? [\d,-]+: Out Of Memory",
    Cause.HOST_OUT_OF_MEMORY,
    "a process was killed for lack of host memory",
    "Ask for more memory, or use less: fewer loader workers, or a checkpoint that is loaded in shards.",
)
PEER_WENT_SILENT = Sign(
    Weight.HINT,
    r"Got completion.{0,200}?(?:error |status=)(?:12\b|IBV_WC_RETRY_EXC_ERR)|NET/OFI.{0,300}Unresponsive receiver",
    Cause.NETWORK,
    "a peer stopped answering on the fabric",
    "At the start, the adapters cannot reach each other: check NCCL_IB_HCA, the GID index and fabric.yml. Later, the"
    " peer or the path to it has failed: read the peer's own log, and run `gpufleet check` on both ends.",
    retry=True,
    is_of_the_speaker=False,
)
NO_PATH = Sign(
    Weight.HINT,
    r"ibv_modify_qp failed|NET/OFI .{0,100}(?:completed with error|Couldn't open|Unable to insert remote address)"
    r"|socket\w{0,10}Connect: .{0,150}(?:No route to host|timed out|connection abort|is unreachable)"
    r"|Got completion.{0,200}?(?:error |status=)(?:(?:9|10|11|13)\b|IBV_WC_(?:REM|RNR)_)",
    Cause.NETWORK,
    "NCCL could not reach a peer",
    "At the start, check NCCL_SOCKET_IFNAME, NCCL_IB_HCA, the GID index, NCCL_CROSS_NIC and any firewall or security"
    " group. Later, read the peer's own log, and run fabric.yml.",
    retry=True,
    is_of_the_speaker=False,
)
LOADER_DIED = Sign(
    Weight.HINT,
    r"DataLoader worker .{0,80}killed by signal: Killed",
    meaning="a loader's worker was killed, as the kernel does when memory runs out",
    advice="The host's kernel log settles it: `gpufleet check --only job_crash_log`.",
    retry=True,
)
MISMATCH = Sign(
    Weight.ERROR,
    r"Detected mismatch between collectives|op\.preamble\.length <= op\.nbytes|Message truncated ?: received"
    r"|DDP expects same model across all ranks|appears not to match (?:sizes|strides) of the same param"
    r"|disagreement (?:on .{1,30} )?between rank0 and rank",
    Cause.COLLECTIVE_MISMATCH,
    "the ranks did not make the same collective call",
    "Look for a branch that depends on the rank or on its data. TORCH_DISTRIBUTED_DEBUG=DETAIL names the calls.",
    is_of_the_speaker=False,
)
LOST_NODE = Sign(
    Weight.ROOT,
    # Of Open MPI's notice of a lost daemon, only the last sentence holds a trigger.
    r"Node failure on (?P<host>[\w.-]*\w)|DUE TO NODE FAILURE|due to either a failure of the TCP network",
    meaning="Slurm or mpirun lost a node of the job",
    advice="Restart without it. health.yml asks its BMC, and slurmctld's log says when it fell silent.",
    retry=True,
    is_of_the_speaker=False,
)
CANCELLED = Sign(
    Weight.ECHO, r"\*\*\* (?:JOB \S+ ON \S+ CANCELLED AT|STEP .{0,200} DUE TO (?:TIME LIMIT|PREEMPTION|JOB REQUEUE))"
)
TIMEOUT = Sign(
    Weight.ECHO,
    r"Watchdog caught collective operation timeout|Timed out waiting \d+ms for|watchdog got stuck"
    r"|(?:failed to pass monitoredBarrier|wait timeout after|Socket Timeout|Timeout waiting for key)"
    r"|DeepEP (?:error: .{0,20})?timeout",
)
NCCL_FAILED = Sign(Weight.ECHO, r"unhandled (?:cuda|system) error|invalid usage|nccl(?:System|UnhandledCuda)Error")
"""Unlike a rank that is cut off, this one may go on to give a reason of its own."""
CUT_OFF = Sign(
    Weight.ECHO,
    r"Connection (?:closed|reset) by (?:remote )?peer|nccl(?:Remote|Internal)Error|NCCL [Ee]rror"
    r"|remote process exited|NCCL communicator was aborted|Dist(?:Backend|Network|Store)Error|Broken pipe"
    r"|Got completion.{0,200}?(?:error |status=)(?:5\b|IBV_WC_WR_FLUSH_ERR)|Tried to allocate more than 1EB"
    r"|Application timeout caused pair closure|(?:recv|send)Value failed|Rendezvous(?:Connection|Closed|State)Error"
    r"|gloo/transport/|Gloo connectFullMesh failed|Horovod has been shut down"
    r"|attaching to shared memory segment",
)
AFTERMATH = Sign(
    Weight.ECHO,
    r"ChildFailedError|SignalException|Process(?:Exited|Raised)Exception|CalledProcessError.{0,300}(?:python|torchrun)"
    r"|killed by signal: Terminated|DataLoader worker .{0,80}exited unexpectedly|srun: error: "
    r"|terminated normally, but \d+ process",
)
EXCEPTION = Sign(
    Weight.ERROR,
    r"^ {0,2}(?:[A-Za-z_]\w{0,60}\.){0,10}(?:[A-Z]\w{0,60})?(?:Error|Exception)(?::|\s*$)",
    Cause.USER_CODE,
    "the program raised an exception",
    "Mend the program or its data. A restart would fail in the same place.",
)

SIGNS = (
    GPU_FAULT,
    PORT_ERROR,
    KILLED_FOR_MEMORY,
    LOST_NODE,
    CANCELLED,
    PEER_WENT_SILENT,
    NO_PATH,
    MISMATCH,
    Sign(
        Weight.ERROR,
        r"Got completion.{0,200}?(?:error |status=)(?:4\b|IBV_WC_LOC_PROT_ERR)",
        Cause.CONFIGURATION,
        "an adapter could not reach GPU memory, which is most often PCIe ACS or the IOMMU",
        "Turn ACS off, as the role infiniband does. `gpufleet check --only pcie_acs` shows it.",
    ),
    Sign(
        Weight.ERROR,
        r"creating shared memory segment|posix_fallocate failed|failed to extend /dev/shm|insufficient shared memory"
        r"|out of shared memory|unable to (?:write to|allocate) (?:file </torch_|shared memory)",
        Cause.CONFIGURATION,
        "/dev/shm is too small",
        "Give the container more: --ipc=host, or --shm-size.",
    ),
    Sign(
        Weight.ERROR,
        r"ibv_(?:reg_mr|create_(?:cq|qp))\w* failed.{0,60}Cannot allocate memory"
        r"|Unable to register memory.{0,80}RC: -?12",
        Cause.CONFIGURATION,
        "the limit on locked memory is too low for RDMA",
        "Set memlock to unlimited: `ulimit -l` inside the job shows it, and Docker takes --ulimit memlock=-1.",
    ),
    Sign(
        Weight.ERROR,
        r"system not yet initialized|CUDA_ERROR_SYSTEM_NOT_READY|nvls\.cc:\d+ NCCL WARN (?!.*out of memory)"
        r"|Failed to bind NVLink SHARP",
        Cause.CONFIGURATION,
        "the fabric manager is not running, or was restarted without a reset of the GPUs",
        "Start nvidia-fabricmanager on that host, and reboot it if that is not enough. No part needs replacing.",
        retry=True,
    ),
    Sign(
        Weight.ERROR,
        r"[Dd]river/library version mismatch|driver version is insufficient|NVIDIA driver on your system is too old"
        r"|no kernel image is available|unsupported (?:display driver|toolchain)|forward compatibility was attempted"
        r"|Found no NVIDIA driver|[Nn]o CUDA(?:-capable device is detected| GPUs are available)|Mismatched NCCL version"
        r"|only supported with GPUs, no GPUs found|peer access is not supported between"
        r"|Torch not compiled with CUDA|(?:ImportError|OSError): .{0,300}(?:undefined symbol|shared object|GLIBC)",
        Cause.CONFIGURATION,
        "the driver, the libraries and the GPUs that the job sees do not go together",
        "Compare the image's CUDA with the host's driver, and see that the job was given its GPUs.",
    ),
    Sign(
        Weight.ERROR,
        r"ModuleNotFoundError|ImportError: |can't open file .{0,500}Errno 2|execve\(\): .{0,300}No such file",
        Cause.CONFIGURATION,
        "a module or the program itself is missing",
        "Install it in the job's environment, at the same path on every host.",
    ),
    Sign(
        Weight.ERROR,
        r"Duplicate GPU detected|invalid device ordinal|ncclInvalidUsage|no socket interface found"
        r"|environment variable \w+ expected, but not set|Network \w+ not found",
        Cause.CONFIGURATION,
        "the job was launched with settings that cannot work",
        "Check the ranks per node, and the interfaces that NCCL is told to use.",
    ),
    Sign(
        Weight.ERROR,
        r"Address already in use|EADDRINUSE|server socket has failed to listen",
        Cause.CONFIGURATION,
        "the job's port could not be opened, most often because another process holds it",
        "Look for what is left of an earlier run, or choose another port.",
        retry=True,
        is_of_the_speaker=False,
    ),
    Sign(
        Weight.HINT,
        r"pyxis: (?:couldn't start container|failed to import)|docker: Error response from daemon",
        Cause.CONFIGURATION,
        "the container did not start",
        "The lines beside it say why. Check the image's name, the mounts and the registry.",
        retry=True,
    ),
    Sign(
        Weight.HINT,
        r"RendezvousTimeoutError|Timed out after \d+ seconds waiting for clients|Timed out initializing process group"
        r"|client socket has (?:timed out|failed to connect).{0,200}(?:while trying|any network address)",
        Cause.CONFIGURATION,
        "the ranks never all met: a host is missing, or cannot reach the first",
        "See that every host started, with the same count of nodes, address and port.",
        retry=True,
        is_of_the_speaker=False,
    ),
    Sign(
        Weight.ERROR,
        r"CUDA (?:error: )?out of memory(?!. Tried to allocate more than 1EB)|CUDA_ERROR_OUT_OF_MEMORY"
        r"|(?i:cuda failure).{0,30}out of memory|CUBLAS_STATUS_ALLOC_FAILED|cudaErrorMemoryAllocation"
        r"|RESOURCE_EXHAUSTED: Out of memory|Failed to CUDA calloc",
        Cause.OUT_OF_MEMORY,
        "a GPU ran out of memory",
        "Use a smaller batch, or more sharding. If the job itself holds little, look for another process on that GPU.",
    ),
    Sign(
        Weight.ERROR,
        r"(?<!OutOf)MemoryError\b|DefaultCPUAllocator: (?:can't allocate|not enough) memory|std::bad_alloc"
        r"|\[Errno 12\] Cannot allocate memory",
        Cause.HOST_OUT_OF_MEMORY,
        "the host had no memory to give",
        KILLED_FOR_MEMORY.advice,
    ),
    Sign(
        Weight.ERROR,
        r"No space left on device|Disk quota exceeded|unexpected pos \d+ vs \d+|PytorchStreamWriter failed",
        Cause.STORAGE,
        "a write failed, most likely for lack of space",
        "Free space or quota. One target of a parallel file system can be full while the whole is not.",
        is_of_the_speaker=False,
    ),
    Sign(
        Weight.ERROR,
        r"Stale file handle|Input/output error|Transport endpoint is not connected|Read-only file system"
        r"|Cannot send after transport endpoint shutdown",
        Cause.STORAGE,
        "a file system failed",
        "Check the mount on the hosts that report it, and the file server.",
        retry=True,
    ),
    Sign(
        Weight.ERROR,
        r"FileExistsError: |Error: \[Errno (?:16|39)\] "
        r"|FileNotFoundError: .{0,500}(?:' -> '|triton/|torchinductor|tmp-checkpoint)",
        Cause.STORAGE,
        "a file came or went under a process, as it does when several write to one directory",
        "Let one rank write there. Keep TRITON_CACHE_DIR and TORCHINDUCTOR_CACHE_DIR on local disks.",
        retry=True,
        is_of_the_speaker=False,
    ),
    Sign(
        Weight.ERROR,
        r"PytorchStreamReader failed|SafetensorError.{0,100}(?:Header|Incomplete)|pickle data was truncated",
        Cause.STORAGE,
        "a saved file is cut off or damaged",
        "Start from an earlier checkpoint.",
        is_of_the_speaker=False,
    ),
    Sign(
        Weight.ERROR,
        r"device-side assert triggered|CUDA_ERROR_ASSERT|Assertion `.{1,300}` failed",
        Cause.USER_CODE,
        "an assertion failed in a GPU kernel, most often for an index out of range",
        "Run again with CUDA_LAUNCH_BLOCKING=1 to get the right line.",
    ),
    Sign(
        Weight.ERROR,
        r"illegal memory access|misaligned address|illegal instruction was|CUDA_ERROR_ILLEGAL_",
        Cause.USER_CODE,
        "a GPU kernel used a bad address, which is more often a bug than a bad GPU",
        "If it stays with one GPU, run `gpufleet check` there. If it stays with the step, try compute-sanitizer.",
        retry=True,
    ),
    Sign(
        Weight.ERROR,
        r"(?i:(?<!unhandled )cuda (?:runtime |driver )?(?:error:|error [/(]|failure))|CUDA unknown error"
        r"|CUDA_ERROR_[A-Z]|CU(?:BLAS|DNN)_STATUS_"
        r"|Triton Error \[CUDA\]|CUDA driver initialization failed",
        meaning="a CUDA call failed, which a GPU, its driver or the program can cause",
        advice=_CHECK_THE_HOST,
        retry=True,
    ),
    LOADER_DIED,
    Sign(
        Weight.HINT,
        r"Pin memory thread exited unexpectedly|DataLoader timed out|received 0 items of ancdata|^EOFError\s*$",
        meaning="the data loader stopped delivering",
        advice="Look for an earlier error of its workers, and check the data's storage and `ulimit -n`.",
        retry=True,
    ),
    Sign(
        Weight.HINT,
        r"Segmentation fault|Bus error|Fatal Python error: (?!Aborted)",
        meaning="a process crashed in native code",
        advice="Run again with PYTHONFAULTHANDLER=1 to see where. If it stays with one host, check that host.",
        retry=True,
    ),
    Sign(
        Weight.ERROR,
        r"\.py: error: (?:unrecognized arguments|the following arguments|argument )",
        Cause.USER_CODE,
        "the program refused its command line",
        "Correct the command.",
    ),
    TIMEOUT,
    NCCL_FAILED,
    CUT_OFF,
    AFTERMATH,
    Sign(
        Weight.ERROR,
        r"^ {0,2}(?:requests|urllib3?|botocore|httpx|httpcore|aiohttp|socket|ssl|huggingface_hub|wandb)\.[\w.]{0,80}"
        r"(?:Connect|Timeout|HTTP|SSL|URL|Protocol|Comm|Retry|gai|Chunked|Payload|Stream|Read)\w{0,40}:"
        r"|^ {0,2}(?:Connection\w*Error:|[\w.]{0,80}Timeout\w{0,20}:|FileNotFoundError: \w+://)"
        r"|^ {0,2}[\w.]{1,80}(?:Error|Exception): .{0,300}(?:(?i:timed out)|name resolution|\b50[0234] Server Error"
        r"|Slow ?Down|Service ?Unavailable|Bad Gateway|Too Many Requests|reduce your request rate)",
        meaning="a call to a service outside the job failed, or took too long",
        advice="Restart the job. If it happens again, check that service, and have the program retry the call.",
        retry=True,
        is_of_the_speaker=False,
    ),
    Sign(
        Weight.ERROR,
        r"(?i:(?:found|detected|got) (?:nan|inf)\b|loss is (?:nan|inf|not finite)|returned nan values)"
        r"|loss scale already at minimum",
        meaning="the numbers stopped being finite, which the data, the recipe or a bad GPU can cause",
        advice="Restart on other hosts. If it fails at the same step, it is the data or the recipe.",
        retry=True,
    ),
    EXCEPTION,
)


_SOURCE_CODE = ("    ", "│")
# PyTorch only warns of why CUDA did not start, and then raises an error that does not say.
_WARNING = re.compile(r"\wWarning: (?!CUDA initialization)|\bWARNING\b|(?:^|\[)W(?:\d{3,4})? |NCCL INFO")


def sign_of(text: str) -> tuple[Sign, re.Match[str]] | None:
    """An error that a line only warns of was caught."""
    if text.startswith(_SOURCE_CODE):
        return None
    for sign in SIGNS:
        if found := sign.pattern.search(text):
            is_caught = sign.weight is Weight.ERROR and _WARNING.search(text, 0, found.end())
            return None if is_caught else (sign, found)
    return None
