"""An algorithm that launches a kernel of the fake runtime's, and asserts what it is given."""

import ctypes

import collrun

PTX = """
.version 8.0
.target sm_90
.address_size 64
.visible .entry from_python(.param .u64 out)
{
.reg .b64 %rd<2>;
ld.param.u64 %rd1, [out];
st.global.u32 [%rd1], 1;
ret;
}
"""


class Dimensions(ctypes.Structure):
    _fields_ = [(axis, ctypes.c_uint) for axis in "xyz"]


cuda = ctypes.CDLL("libcuda.so.1")
KERNEL = ctypes.c_void_p(1)
getattr(cuda, "__cudaRegisterFunction")(None, KERNEL, None, b"from_python")


@collrun.algorithm("allreduce", types=["float"], promises=["graph_capture"])
class Launcher:
    def __init__(self, setup):
        self.flags = setup.allocate_scratch(64)
        self.stream = setup.stream
        self.loaded = set()

    @staticmethod
    def kernel_ptx(name):
        return "// Real PTX is long.\n" * 1000 + PTX

    def launch(self, call):
        assert call.stream == self.stream != 0 and call.send.__dlpack_device__()[0] == 2
        for buffer in call.send, self.flags:
            assert (
                tuple((ctypes.c_uint64 * call.ranks).from_address(buffer.peer_table.address)) == buffer.peer_addresses
            )
        status = ctypes.c_int()
        cuda.cudaStreamIsCapturing(ctypes.c_void_p(call.stream), ctypes.byref(status))
        assert call.count in self.loaded or status.value != 0, "the first launch of a size was a real one"
        self.loaded.add(call.count)
        cuda.cudaLaunchKernel(
            KERNEL, Dimensions(1, 1, 1), Dimensions(32, 1, 1), None, ctypes.c_size_t(0), ctypes.c_void_p(call.stream)
        )
