"""What the suite runs, and what `gpudoctor watch` must say of each."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Case:
    program: str  # an executable in the programs' folder, or a Python framework
    argument: str
    cause: str = ""  # the first finding; none for a healthy program
    kernel: str = ""  # part of the name that must be blamed
    options: str = ""
    says: tuple[str, ...] = ()  # in the finding's text, without thousands separators
    severity: str = "error"
    confidence: str = ""  # any, if it is empty
    prints: str = ""  # anywhere in the report on the terminal
    may_be_unsettled: bool = False  # the kernel may be one of several suspects
    repeated: bool = False  # --repeat applies
    alone: bool = False  # depends on timing or on free memory
    other_process: bool = False  # another process holds most of the memory meanwhile
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        settings = [word.lstrip("-") for word in self.options.split() if word.startswith("--")]
        return "/".join([self.program, self.argument, *settings, *self.environment]).rstrip("/")


FRAMEWORKS = ("jax", "torch", "triton", "cupy")
STATIC, SHARED, PER_THREAD = "runtime_static", "runtime_shared", "runtime_per_thread"
DRIVER, NESTED = "driver_api", "device_launches"
SURE = "confirmed"
ILLEGAL = "illegal-address"
BUDGET = "--free-memory 2GiB"
JAX_ON_DEMAND = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}

KERNEL_FAULTS = [
    Case(STATIC, "illegal-address", ILLEGAL, "scatter(float*, long long)", repeated=True),
    Case(STATIC, "misaligned-address", "misaligned-address", "scatter", repeated=True),
    Case(STATIC, "assert", "device-assert", "lookup", says=("index < size",), repeated=True),
    Case(STATIC, "trap", "launch-failure", "give_up", repeated=True),
    Case(SHARED, "illegal-address", ILLEGAL, "scatter", confidence=SURE),
    Case(PER_THREAD, "illegal-address", ILLEGAL, "scatter"),
    Case(STATIC, "second-launch", ILLEGAL, "scatter"),
    Case(STATIC, "concurrent-streams", ILLEGAL, "scatter", may_be_unsettled=True),
    Case(STATIC, "concurrent-streams", ILLEGAL, "scatter", "--pinpoint"),
    Case(STATIC, "waiting-stream", ILLEGAL, "scatter"),
    Case(STATIC, "shared-stream", ILLEGAL, "scatter", repeated=True),
    Case(STATIC, "graph-fault", ILLEGAL, "scatter", may_be_unsettled=True),
    Case(STATIC, "graph-fault", ILLEGAL, "scatter", "--pinpoint"),
    Case(STATIC, "dependent-fault", ILLEGAL, "scatter", may_be_unsettled=True),
    Case(STATIC, "child-fault", ILLEGAL, "scatter"),
    Case(STATIC, "wild-pitched", ILLEGAL, "scatter"),
    Case(STATIC, "wild-managed", ILLEGAL, "scatter"),
    Case(STATIC, "wild-stream-ordered", ILLEGAL, "scatter"),
    Case(DRIVER, "past-a-mapping", ILLEGAL, "store_seven"),
    Case(DRIVER, "second-context-fault", ILLEGAL, "store_seven"),
    Case("torch", "bad_label", "device-assert", "nll_loss_forward", says=("n_classes",)),
    Case("triton", "wild_store", ILLEGAL, "store_ones", confidence=SURE),
    Case("cupy", "wild_store", ILLEGAL, "poke"),
]

GRAPHS = [
    Case(STATIC, "changed-node", ILLEGAL, "scatter", says=("77 blocks",), confidence=SURE),
    Case(STATIC, "changed-node", ILLEGAL, "scatter", "--pinpoint", confidence=SURE),
    Case(STATIC, "changed-child", ILLEGAL, "scatter", confidence=SURE),
    Case(STATIC, "disabled-node", ILLEGAL, "scatter", confidence=SURE),
    Case(STATIC, "conditional-fault", ILLEGAL, "scatter", may_be_unsettled=True),
    Case(STATIC, "conditional-fault", ILLEGAL, "scatter", "--pinpoint", confidence=SURE),
    Case(STATIC, "device-graph", options="--pinpoint", prints="--pinpoint could not"),
    Case(STATIC, "device-graph-fault", ILLEGAL, "scatter", may_be_unsettled=True),
    Case(NESTED, "child-kernel-fault", ILLEGAL, "parent", says=("child",), confidence="likely"),
    Case(NESTED, "ordinary-fault", ILLEGAL, "store", confidence=SURE),
    Case(NESTED, "healthy"),
]

QUEUES = [
    *(Case(program, "held-stream", alone=True) for program in (STATIC, PER_THREAD)),
    Case(STATIC, "held-behind-work", alone=True),
    Case(STATIC, "held-after-warm-up", alone=True),
    Case(STATIC, "full-queue", prints="--no-markers", alone=True),
    Case(STATIC, "nearly-full-queue", options="--no-markers", alone=True),
    Case(STATIC, "moving-queue-fault", ILLEGAL, "scatter", confidence=SURE, alone=True),
    Case(STATIC, "held-queue-fault", ILLEGAL, "scatter", may_be_unsettled=True),
    Case(STATIC, "late-fault", ILLEGAL, "scatter", confidence=SURE),
    Case(STATIC, "exit-during-kernel", prints="was still running", alone=True),
    *(
        Case(DRIVER, work, options="--hang-after 100ms", alone=True)
        for work in ("host-function", "context-wait", "array-copies")
    ),
]

BOUNDS = [
    Case(STATIC, "write-one-past", "out-of-bounds", "scatter", "--guard"),
    Case(STATIC, "write-one-past-odd", "out-of-bounds", "scatter", "--guard"),
    Case(STATIC, "write-one-past-pitched", "out-of-bounds", "scatter", "--guard"),
    Case(STATIC, "read-one-past", "out-of-bounds", "gather", "--guard"),
    Case(STATIC, "freed-small", "use-after-free", "scatter", "--guard"),
    # Whether freed memory still faults is the driver's choice, and the severity follows it.
    Case(STATIC, "freed-large", "use-after-free", "scatter", severity=""),
    Case(STATIC, "freed-stream-ordered", "use-after-free", "scatter", severity=""),
]

REFUSALS = [
    Case(STATIC, "tall-grid", "grid-limit", "increment", says=("65536", "65535")),
    Case(SHARED, "wide-block", "block-limit", "increment", says=("2048", "1024")),
    Case(PER_THREAD, "crowded-block", "block-limit", "increment", says=("2048", "1024")),
    Case(STATIC, "empty-grid", "empty-grid", "increment"),
    Case(STATIC, "much-shared-memory", "shared-memory-limit", "increment", says=("64", "48")),
    Case(STATIC, "many-registers", "launch-resources", "many_registers", says=("registers",)),
    Case("cupy", "tall_grid", "grid-limit", "poke"),
    Case("turing_only", "", "arch-mismatch"),
    Case(DRIVER, "future-ptx", "ptx-too-new"),
    Case(DRIVER, "no-context", "invalid-context"),
    Case(STATIC, "fork-after-init", "fork-after-init"),
    Case("torch", "fork_after_init", "fork-after-init"),
    Case(STATIC, "every-kind", "no-device", environment={"CUDA_VISIBLE_DEVICES": ""}),
    Case(STATIC, "every-kind", "stub-library", environment={"LD_LIBRARY_PATH": "{programs}/stub"}),
]

MEMORY = [
    Case(STATIC, "too-large", "out-of-memory"),
    Case(STATIC, "overflowed-size", "allocation-size-overflow"),
    Case(STATIC, "leak-plain", "memory-leak", options=BUDGET, says=("memory.cu",), alone=True),
    Case(STATIC, "leak-pitched", "memory-leak", options=BUDGET, alone=True),
    Case(STATIC, "leak-stream-ordered", "memory-leak", options=BUDGET, alone=True),
    Case(STATIC, "leak-arrays", "memory-leak", options=BUDGET, says=("memory.cu",), alone=True),
    Case(STATIC, "leak-mipmaps", "memory-leak", options=BUDGET, alone=True),
    Case(STATIC, "graph-memory", "out-of-memory", options=BUDGET, says=("1 graph",), alone=True),
    Case(DRIVER, "leak-mapped", "memory-leak", options=BUDGET, alone=True),
    Case(DRIVER, "endless-contexts", "context-leak", options=BUDGET, alone=True),
    Case(DRIVER, "five-contexts", "context-leak", severity="warning"),
    Case(STATIC, "half-the-device", "memory-held-by-others", alone=True, other_process=True),
    Case("torch", "too_large", "out-of-memory"),
    Case("torch", "fill_the_pool", "memory-leak", options=BUDGET, says=("pool",), alone=True),
    Case("torch", "fragment_the_pool", "memory-fragmentation", options=BUDGET, alone=True),
    Case("jax", "too_large", "out-of-memory", environment=JAX_ON_DEMAND),
]

TIME = [
    Case(STATIC, "one-thread", "serial-kernel", "spin", severity="warning", alone=True),
    Case(STATIC, "stuck", "watchdog-risk", "spin", severity="note", alone=True),
    Case(STATIC, "stuck", "hang", "spin", "--hang-after 1s", severity="", alone=True),
]

HEALTHY = [
    *(Case(program, "retry-poll-capture") for program in (STATIC, SHARED, PER_THREAD)),
    Case(STATIC, "retry-poll-capture", options="--pinpoint"),
    Case(STATIC, "retry-poll-capture", options="--guard"),
    Case(STATIC, "many-threads"),
    Case(PER_THREAD, "many-threads"),
    Case(STATIC, "every-kind"),
    Case(STATIC, "every-kind", options="--guard"),
    Case(STATIC, "write-last-odd", options="--guard"),
    Case(STATIC, "end-pointer"),
    Case(DRIVER, "rdma-capable", options="--guard"),
    Case(STATIC, "reset"),
    Case(STATIC, "reset", options="--guard"),
    Case(STATIC, "exit-without-waiting"),
    Case(STATIC, "busy-device", alone=True),
    Case(STATIC, "dependent-overlap", alone=True),
    Case(DRIVER, "healthy"),
    Case(DRIVER, "healthy", options="--guard"),
    Case("torch", "train"),
    Case("torch", "train", options="--guard"),
    Case("torch", "profile"),
    Case("torch", "retry_and_capture"),
    Case("torch", "retry_and_capture", options="--pinpoint"),
    Case("triton", "healthy"),
    Case("cupy", "healthy"),
    Case("jax", "healthy", environment=JAX_ON_DEMAND),
]

CASES = KERNEL_FAULTS + GRAPHS + QUEUES + BOUNDS + REFUSALS + MEMORY + TIME + HEALTHY
