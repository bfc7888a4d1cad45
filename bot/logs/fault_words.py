"""Patterns for the words which show that an error was outlived, or follows from another process's.

A job's cause and the error of a test's child are both chosen by them.
"""

# torchrun puts this before each line of a rank's traceback.
RANK_LABEL = r"\[rank\d+\]:"
# A traceback begins where it was caught, or else in one of these: its program, thread or worker.
OUTERMOST = r"<module>|_run_module|_bootstrap|_wrap\b"
# Python goes on after these, and prints many of them as it shuts down.
SURVIVED = r"Exception (?:ignored|in (?:thread|callback))|atexit|--- Logging error"
WARNING = r"\bWARN(?:ING)?\b|\b[Ww]arning:"
GOES_ON = (
    r"(?i:\b(?:retrying|will retry|retry (?:in|scheduled|\d)|(?:trying|downloading) again"
    r"|falling back|continuing)\b)"
)
LOST_A_PEER = (
    r"(?i:by (?:remote )?peer|broken ?pipe|remote process exited|DistNetworkError|ncclRemoteError)"
)
WAITED_FOR_A_PEER = (
    r"Watchdog caught collective operation timeout|ProcessGroupNCCL.s watchdog got stuck"
    r"|Timed out waiting \d+ms for (?:send|recv) operation|failed to pass monitoredBarrier"
)
OF_ANOTHER_PROCESS = (
    r"ChildFailedError|Process(?:Raised|Exited)Exception|CalledProcessError|SignalException"
    r"|[Ss]ee .{0,30}root cause"
    rf"|Dist(?:Backend|Store)Error|communicator was aborted|{LOST_A_PEER}|{WAITED_FOR_A_PEER}"
)
