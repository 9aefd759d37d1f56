"""Four processes on the GPUs 1 to 4, each of which makes three calls through libcollrun.so and captures three."""

import ctypes
import multiprocessing

from collrun.application.library import REQUEST, Handle
from collrun.application.requests import COLLECTIVES

RANKS = 4
COUNT = 4 << 20


class Dim3(ctypes.Structure):
    _fields_ = (("sizes", ctypes.c_uint * 3),)


def launch_own_kernel(cuda, stream):
    name, one = ctypes.create_string_buffer(b"applications_kernel"), Dim3((1, 1, 1))
    cuda["__cudaRegisterFunction"](None, name, None, name)
    cuda.cudaLaunchKernel(name, one, one, None, ctypes.c_size_t(0), stream)


def live(rank, meeting, parts):
    def all_gather(mine):
        parts[rank * 64 : rank * 64 + len(mine)] = mine
        meeting.wait(60)
        gathered = [parts[other * 64 : other * 64 + len(mine)] for other in range(RANKS)]
        meeting.wait(60)
        return gathered

    def all_reduce(stream):
        handle.launch(
            REQUEST.pack(
                REQUEST.size,
                COLLECTIVES["allreduce"],
                0,
                8,
                1,
                COUNT,
                *[0] * 5,
                stream.value,
                *[memory.value] * 2,
                *[0] * 5,
            )
        )

    def refuses(phrase, action):
        try:
            action()
        except ValueError as error:
            return phrase in str(error)

    handle = Handle(
        all_gather,
        RANKS,
        rank=rank,
        device_index=rank + 1,
        plugin_count=1,
        plugins=["ar_multimem"],
        collectives="allreduce",
    )
    cuda = ctypes.CDLL("libcuda.so.1")
    cuda.cudaSetDevice(rank + 1)
    memory, first, second, graph = (ctypes.c_void_p() for _ in range(4))
    for stream in first, second:
        cuda.cudaStreamCreateWithFlags(ctypes.byref(stream), 1)
    handle.call("allocate", ctypes.c_uint64(4 * COUNT), first, ctypes.byref(memory))
    for stream in first, first, second:
        all_reduce(stream)
    cuda.cudaStreamBeginCapture(second, 0)
    all_reduce(second)
    all_reduce(second)
    launch_own_kernel(cuda, second)
    all_reduce(second)
    assert refuses("during a capture", lambda: handle.call("free", memory, second))
    assert refuses("is being captured", lambda: all_reduce(first))
    cuda.cudaStreamEndCapture(second, ctypes.byref(graph))
    handle.call("close")


if __name__ == "__main__":
    shared = multiprocessing.Barrier(RANKS), multiprocessing.RawArray("c", 64 * RANKS)
    processes = [multiprocessing.Process(target=live, args=(rank, *shared)) for rank in range(RANKS)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * RANKS
