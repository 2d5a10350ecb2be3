"""A prefetch intrinsic for Numba kernels. This module loads Numba, so it is imported lazily."""

# Numba and llvmlite have no type annotations.
# mypy: disable-error-code="import-untyped, misc, untyped-decorator"

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Prefetch `array[index]` of a contiguous array into the CPU cache. An out-of-bounds `index` is harmless.

    Call this only in a kernel, and without `typing_context`.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data_pointer = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data_pointer, [arguments[1]]), ir.IntType(8).as_pointer())
        int32 = ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [address.type, int32, int32, int32])
        read_access, max_locality, data_cache = int32(0), int32(3), int32(1)
        llvm_prefetch = get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(llvm_prefetch, [address, read_access, max_locality, data_cache])

    return types.void(array, types.intp), generate_code
